/* The whole cell loop: mixed groups, the exchange, the order of the sums, and the shell matrix. */
#include "device/memory.h"
#include "ghost/algebra.h"
#include "operator/groups/group.h"
#include "solver/petsc_vector.h"
#include "solver/shell_matrix.h"
#include "tests/unit/support.h"

/* Boxes, trilinear cells and curved cells side by side. */
static void create_mixed(Fixture *fixture, int degree, int refinements) {
  fixture_create(
      fixture,
      "{degree: %d, mesh: {box: {cells: [4, 3, 3], periodic: [z], remove: x > 0.7 and y > 0.6}, refine: %d, "
      "geometry_degree: 2,"
      "  transform: [x, 'y + max(x - 0.5, 0)*y/3 + max(x - 0.75, 0)^2', z]},"
      " materials: {default: {reaction: 2}, insert: {where: y < 0.3, conductivity: 5 + x}},"
      " boundaries: {ymin: {value: 1}, removed: {convection: {coefficient: 4, ambient: 1}}, xmin: {flux: 1}}}",
      degree, refinements);
}

TEST(each_cell_gets_its_own_class) {
  Fixture fixture;
  create_mixed(&fixture, 3, 1);
  int forms = 0;
  for (int g = 0; g < fixture.model.op->group_count; g++) {
    const Group *group = &fixture.model.op->groups[g];
    assert_true(group->schedule.batch_count > 0);
    if (group->kernel) forms |= 1 << group->variant.form;
  }
  MPI_Allreduce(MPI_IN_PLACE, &forms, 1, MPI_INT, MPI_BOR, PETSC_COMM_WORLD);
  assert_int_equal(forms, (1 << FORM_COUPLED) - 1);
  assert_below(apply_error(&fixture), 1e-12);
  assert_below(diagonal_error(&fixture), 1e-12);
  fixture_destroy(&fixture);
}

TEST(small_windows_and_atomics_give_the_same) {
  Fixture fixture;
  create_mixed(&fixture, 2, 2);
  for (int atomic = 0; atomic < 2; atomic++) {
    fixture_rebuild_operator(&fixture, (OperatorSettings){.atomic = atomic, .window = 64});
    assert_below(apply_error(&fixture), 1e-12);
    assert_below(diagonal_error(&fixture), 1e-12);
  }
  fixture_destroy(&fixture);
}

TEST(cells_may_be_their_own_neighbors_and_ranks_empty) {
  const char *const boxes[] = {"[1, 1, 1], periodic: [x, y, z]", "[1, 5, 2], periodic: [x, z]",
                               "[6, 1, 1], periodic: [y]", "[1, 2], periodic: [x, y]"};
  for (size_t b = 0; b < PETSC_STATIC_ARRAY_LENGTH(boxes); b++)
    for (int degree = 1; degree <= 4; degree++) {
      Fixture fixture;
      fixture_create(&fixture, "{degree: %d, mesh: {box: {cells: %s}}, materials: {default: {reaction: 9 + x}}}",
                     degree, boxes[b]);
      assert_below(apply_error(&fixture), 1e-12);
      fixture_destroy(&fixture);
    }
}

static void download(const GhostedVector *vector, double *host) {
  OK(memory_transfer(test_device, host, vector->values, (local_length(vector->layout) + 1) * sizeof(double)));
}

TEST(results_repeat_bitwise_and_leave_no_ghosts) {
  Fixture fixture;
  create_mixed(&fixture, 2, 3);
  const Model *model = &fixture.model;
  const size_t length = local_length(&model->layout) + 1;
  GhostedVector src, dst;
  double *first, *again;
  OK(PetscMalloc2(length, &first, length, &again));
  OK(vector_create(&model->layout, &src));
  OK(vector_create(&model->layout, &dst));
  OK(vector_randomize(&src, 3));
  for (int round = 0; round < 10; round++) {
    OK(operator_apply(model->op, &src, &dst));
    download(&dst, round == 0 ? first : again);
    if (round > 0) assert_memory_equal(first, again, length * sizeof(double));
  }
  download(&src, again);
  for (size_t i = (size_t)model->dofs.owned_count; i < length; i++) assert_true(first[i] == 0 && again[i] == 0);
  OK(PetscFree2(first, again));
  OK(vector_destroy(&src));
  OK(vector_destroy(&dst));
  fixture_destroy(&fixture);
}

TEST(any_petsc_vector_gives_the_same_product) {
  Fixture fixture;
  create_mixed(&fixture, 3, 0);
  const Model *model = &fixture.model;
  Mat matrix;
  Vec own[2], foreign[2], expected, difference;
  OK(shell_matrix_create(model->op, NULL, &matrix));
  OK(MatCreateVecs(matrix, &own[0], &own[1]));
  assert_non_null(petsc_vector_inside(own[0], &model->layout));
  OK(VecCreateMPI(PETSC_COMM_WORLD, model->dofs.owned_count, PETSC_DETERMINE, &expected));
  Vec *copies[] = {&foreign[0], &foreign[1], &difference};
  for (int v = 0; v < 3; v++) OK(VecDuplicate(expected, copies[v]));
  OK(VecSetRandom(foreign[0], NULL));
  OK(VecCopy(foreign[0], own[0]));
  OK(MatMult(matrix, own[0], own[1]));
  OK(VecCopy(own[1], expected));
  double size, gap;
  OK(VecNorm(expected, NORM_2, &size));
  assert_true(size > 1);
  for (int mix = 1; mix < 4; mix++) {
    Vec result = mix & 2 ? foreign[1] : own[1];
    OK(VecSet(result, 5));
    OK(MatMult(matrix, mix & 1 ? foreign[0] : own[0], result));
    OK(VecCopy(result, difference));
    OK(VecAXPY(difference, -1, expected));
    OK(VecNorm(difference, NORM_INFINITY, &gap));
    assert_true(gap == 0);
  }
  Vec all[] = {own[0], own[1], foreign[0], foreign[1], expected, difference};
  for (int v = 0; v < 6; v++) OK(VecDestroy(&all[v]));
  OK(MatDestroy(&matrix));
  fixture_destroy(&fixture);
}

int run_loop_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_cell_gets_its_own_class),
                                     cmocka_unit_test(small_windows_and_atomics_give_the_same),
                                     cmocka_unit_test(cells_may_be_their_own_neighbors_and_ranks_empty),
                                     cmocka_unit_test(results_repeat_bitwise_and_leave_no_ghosts),
                                     cmocka_unit_test(any_petsc_vector_gives_the_same_product)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
