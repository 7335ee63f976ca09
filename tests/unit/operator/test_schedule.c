/* The GPU's freedom from races rests on the schedule, so this checks it on any machine. */
#include "operator/groups/schedule.h"
#include "tests/unit/support.h"

/* Whether the batch waits for `earlier`, through any chain. */
static bool waits_for(const Schedule *schedule, int32_t batch, int32_t earlier, bool *seen) {
  if (batch <= earlier || seen[batch]) return batch == earlier;
  seen[batch] = true;
  for (int k = 0; k < schedule->predecessor_width; k++) {
    const int32_t predecessor = schedule->predecessors[batch * schedule->predecessor_width + k];
    assert_true(predecessor < batch);
    if (predecessor >= 0 && waits_for(schedule, predecessor, earlier, seen)) return true;
  }
  return false;
}

static void check_order(const Elements *elements, int32_t dof_count, const Schedule *schedule) {
  const int nodes = dofs_per_element(elements), width = schedule->cells_per_batch;
  int32_t *last_slot, *visits;
  bool *seen;
  OK(PetscCalloc3(dof_count, &last_slot, elements->count, &visits, schedule->batch_count, &seen));
  for (int32_t wave = 0; wave < schedule->wave_count; wave++) {
    assert_true(schedule->wave_start[wave] < schedule->wave_start[wave + 1]);
    for (int32_t slot = schedule->wave_start[wave] * width; slot < schedule->wave_start[wave + 1] * width; slot++) {
      const int32_t element = schedule->slots[slot];
      assert_true(element != IDLE_SLOT || slot % width != 0);
      if (element == IDLE_SLOT) continue;
      visits[element]++;
      for (int node = 0; node < nodes; node++) {
        int32_t *last = &last_slot[elements->dofs[element * nodes + node]];
        if (*last == slot + 1) {
          assert_true(touches_itself(elements, element));
        } else if (*last > 0) {
          assert_true((*last - 1) / width < schedule->wave_start[wave]);
          OK(PetscArrayzero(seen, schedule->batch_count));
          assert_true(waits_for(schedule, slot / width, (*last - 1) / width, seen));
        }
        *last = slot + 1;
      }
    }
  }
  for (int32_t element = 0; element < elements->count; element++) assert_int_equal(visits[element], 1);
  OK(PetscFree3(last_slot, visits, seen));
}

/* Returns the number of waves. */
static int32_t check_schedule(const Elements *elements, int32_t dof_count, int cells_per_batch, int32_t window) {
  int32_t *members;
  uint32_t *scratch;
  Schedule schedule;
  OK(PetscCalloc2(elements->count, &members, dof_count, &scratch));
  for (int32_t e = 0; e < elements->count; e++) members[e] = e;
  OK(schedule_create(elements, elements->count, members, (ScheduleSettings){cells_per_batch, window, true, false},
                     scratch, &schedule));
  check_order(elements, dof_count, &schedule);
  for (int32_t i = 0; i < dof_count; i++) assert_int_equal(scratch[i], 0);
  const int32_t waves = schedule.wave_count;
  OK(schedule_destroy(&schedule));
  OK(PetscFree2(members, scratch));
  return waves;
}

TEST(every_sum_has_one_order) {
  const char *const meshes[] = {
      "{box: {cells: [7, 5, 6]}}", "{box: {cells: [3, 3, 3], periodic: [x, z], remove: x + y < 0.5}, refine: 1}",
      "{box: {cells: [9, 1, 2], periodic: [y, z]}}", "{box: {cells: [5, 3], periodic: x}, refine: 2}",
      "{box: {cells: [3, 3, 3], periodic: y}, refine_where: {where: x + y + z < 0.5, levels: 2}}"};
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(meshes); m++) {
    Fixture fixture;
    fixture_create(&fixture, "{degree: 2, mesh: %s}", meshes[m]);
    for (int r = 0; r < REGION_COUNT; r++)
      for (int width = 1; width < 20; width += 6)
        check_schedule(&fixture.model.regions[r].elements, fixture.model.dofs.owned_count, width, 50);
    fixture_destroy(&fixture);
  }
}

TEST(a_refined_box_takes_eight_colors) {
  Fixture fixture;
  fixture_create(&fixture, "{degree: 1, mesh: {box: {cells: [3, 2, 1]}, refine: 2}}");
  assert_int_equal(check_schedule(&fixture.model.regions[CELLS].elements, fixture.model.dofs.owned_count, 4, 1000), 8);
  fixture_destroy(&fixture);
}

TEST(hanging_faces_make_few_more_waves) {
  enum { WINDOW = 1000 };
  Fixture fixture;
  fixture_create(&fixture,
                 "{degree: 1, mesh: {box: {cells: [16, 16, 16]}, refine_where: {where: 'sin(7*(x + y + z)) > 0.7'}}}");
  const Elements *cells = &fixture.model.regions[CELLS].elements;
  assert_below(check_schedule(cells, fixture.model.dofs.owned_count, 16, WINDOW), 12.0 * cells->count / WINDOW);
  fixture_destroy(&fixture);
}

TEST(any_number_of_cells_may_meet_at_a_corner) {
  enum { FAN = 100 };
  int32_t dofs[FAN][4];
  for (int e = 0; e < FAN; e++)
    for (int k = 0; k < 4; k++) dofs[e][k] = k == 0 ? 0 : 3 * e + k;
  const Elements fan = {.dim = 2, .degree = 1, .count = FAN, .dofs = dofs[0]};
  assert_int_equal(check_schedule(&fan, 3 * FAN + 1, 4, 1000), FAN);
}

int run_schedule_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_sum_has_one_order), cmocka_unit_test(a_refined_box_takes_eight_colors),
      cmocka_unit_test(hanging_faces_make_few_more_waves), cmocka_unit_test(any_number_of_cells_may_meet_at_a_corner)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
