#include "ghost/exchange.h"
#include "operator/sampling.h"
#include "tests/unit/support.h"

/* Tells points of the unit box apart, but not its opposite sides where those are periodic. */
static double fingerprint(const Box *box, const double x[3]) {
  double sum = 0;
  for (int d = 0; d < 3; d++) sum += (1 + 0.37 * d) * (box->periodic[d] ? sin(2 * M_PI * x[d] + 1 + d) : exp(x[d]));
  return sum;
}

/* Every cell on every rank sees each DoF at the place where its owner does. */
static void check_continuity(const Fixture *fixture) {
  const Model *model = &fixture->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis at_nodes = model_basis(model, lobatto_rule(cells->degree + 1));
  GhostedVector u;
  Sample samples[MAX_SAMPLES];
  OK(vector_create(&model->host_layout, &u));
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int i = sample_element(cells, &at_nodes, cell, u.values, samples) - 1; i >= 0; i--)
      u.values[cells->dofs[cell * model->dofs.per_cell + i]] = fingerprint(&fixture->problem.mesh.box, samples[i].x);
  OK(zero_out_ghosts(&u));
  OK(update_ghosts(&u));
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int i = sample_element(cells, &at_nodes, cell, u.values, samples) - 1; i >= 0; i--)
      assert_below(fabs(samples[i].value[0] - fingerprint(&fixture->problem.mesh.box, samples[i].x)), 1e-12);
  OK(vector_destroy(&u));
}

/* The lattice nodes that the box's cells touch. */
static int64_t count_nodes(const Box *box, int degree) {
  int size[3];
  for (int d = 0; d < 3; d++) size[d] = d < box->dim ? box->cells[d] * degree + !box->periodic[d] : 1;
  bool *touched;
  int64_t count = 0;
  OK(PetscCalloc1((size_t)size[0] * size[1] * size[2], &touched));
  for (int cell = 0; cell < box->cells[0] * box->cells[1] * box->cells[2]; cell++)
    for (int node = 0; !(box->removed && box->removed[cell]) && node < integer_power(degree + 1, box->dim); node++) {
      int index = 0, cell_rest = cell, node_rest = node;
      for (int d = 0; d < 3; cell_rest /= box->cells[d++], node_rest /= degree + 1)
        index = index * size[d] + (cell_rest % box->cells[d] * degree + node_rest % (degree + 1)) % size[d];
      count += !touched[index];
      touched[index] = true;
    }
  OK(PetscFree(touched));
  return count;
}

TEST(random_boxes_are_numbered_right) {
  static const char *const periodic[] = {"", "x", "y", "x, y", "z", "x, z", "y, z", "x, y, z"};
  unsigned seed = 2;
  for (int trial = 0; trial < 160; trial++) {
    const int dim = 2 + trial % 2, degree = 1 + trial / 2 % MAX_DEGREE;
    const int refinements = degree <= 4 && trial / 16 % 2; /* p4est numbers only refined trees */
    int cells[3];
    for (int d = 0; d < 3; d++) cells[d] = 1 + rand_r(&seed) % 4;
    char depth[16] = "", holes[96] = "";
    if (dim == 3) snprintf(depth, sizeof depth, ", %d", cells[2]);
    if (trial % 5 > 1 && cells[0] > 1)
      snprintf(holes, sizeof holes,
               ", remove: 'x > 0.3 and (x > 0.8 and y > 0.4 and z < 0.6 or sin(%d*x + 91*y*x + 57*z) > 0.3)'",
               rand_r(&seed) % 100);
    Fixture fixture;
    fixture_create(&fixture, "{degree: %d, mesh: {box: {cells: [%d, %d%s], periodic: [%s]%s}, refine: %d}}", degree,
                   cells[0], cells[1], depth, periodic[rand_r(&seed) % (1 << dim)], holes, refinements);
    assert_int_equal(fixture.model.dofs.global_count, count_nodes(&fixture.problem.mesh.box, degree << refinements));
    check_continuity(&fixture);
    fixture_destroy(&fixture);
  }
}

TEST(refined_trees_are_shared_evenly_in_whole_families) {
  Fixture fixture;
  int ranks;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  fixture_create(&fixture,
                 "{degree: 4, mesh: {box: {cells: [4, 2, 2], remove: x > 0.5 and y > 0.5 or x > 2}, refine: 1}}");
  assert_int_equal(fixture.mesh.global_cell_count, 96);
  assert_int_equal(fixture.mesh.first_cell % 8, 0);
  assert_true(fixture.mesh.cell_count >= 12 / ranks * 8 && fixture.mesh.cell_count <= 12 / ranks * 8 + 8);
  assert_int_equal(fixture.model.dofs.global_count, (33 * 17 - 16 * 8) * 17);
  check_continuity(&fixture);
  fixture_destroy(&fixture);
}

TEST(large_meshes_are_shared_and_numbered_in_blocks) {
  static const struct {
    const char *cells;
    int degree, refinements, dofs;
  } cases[] = {{"3, 3", 1, 6, 192 * 193},
               {"3, 3", 5, 5, 480 * 481},
               {"3, 3, 1", 1, 4, 48 * 49 * 17},
               {"5, 3, 1", 2, 3, 80 * 49 * 17},
               {"5, 3, 1", 3, 3, 120 * 73 * 25}};
  int ranks;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++) {
    Fixture fixture;
    fixture_create(&fixture, "{degree: %d, mesh: {box: {cells: [%s], periodic: [x]}, refine: %d}}", cases[c].degree,
                   cases[c].cells, cases[c].refinements);
    assert_int_equal(fixture.mesh.first_cell % (1 << fixture.mesh.dim), 0);
    assert_below(fixture.mesh.cell_count, 1.01 * (double)fixture.mesh.global_cell_count / ranks);
    assert_int_equal(fixture.model.dofs.global_count, cases[c].dofs);
    check_continuity(&fixture);
    fixture_destroy(&fixture);
  }
}

int run_dofs_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_boxes_are_numbered_right),
                                     cmocka_unit_test(refined_trees_are_shared_evenly_in_whole_families),
                                     cmocka_unit_test(large_meshes_are_shared_and_numbered_in_blocks)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
