/* Patches that run as stencils, against the same cells in the cell kernel. */
#include "ghost/algebra.h"
#include "operator/groups/group.h"
#include "tests/unit/support.h"

typedef struct {
  const char *mesh, *rest;
  bool is_all_tiled; /* on one rank */
} Case;

#define FIXED_SIDES "boundaries: {xmin: {value: 0}, ymax: {value: 0}}"
#define TWO_MATERIALS(tensor)                                                                                          \
  "materials: {default: {conductivity: " tensor ", reaction: 70}, b: {where: x > 0.6, reaction: 0},"                   \
  " c: {where: x < 0.2 and y < 0.3, conductivity: 1 + x}}, "

static const Case cases[] = {
    {"box: {cells: [37, 15, 11]}", "boundaries: {default: {value: 0}}", true},
    {"box: {cells: [32, 24, 16], upper: [1, 2, 3]}", "materials: {default: {reaction: 900}}", true},
    {"box: {cells: [2, 3, 70]}", FIXED_SIDES, true},
    {"box: {cells: [5, 34, 2]}, transform: [-x, y, z]",
     "boundaries: {zmax: {convection: {coefficient: 9, ambient: 0}}}", true},
    {"box: {cells: [5, 3, 2], periodic: [x, z]}, refine: 2", "boundaries: {ymin: {value: 0}}", false},
    {"box: {cells: [5, 4, 3], remove: x > 0.8 and y > 0.5}, refine: 2,"
     " refine_where: {where: abs(x - 0.4) + abs(y - 0.5) + z < 0.3, levels: 2}",
     TWO_MATERIALS("[2, 3, 5]") FIXED_SIDES, false},
    {"box: {cells: [301, 41]}", "boundaries: {default: {value: 0}}", true},
    {"box: {cells: [256, 8], upper: [3, 1]}", "materials: {default: {reaction: 900}}", true},
    {"box: {cells: [3, 150]}", FIXED_SIDES, true},
    {"box: {cells: [9, 7], periodic: [x]}, refine: 3, refine_where: {where: x + y < 0.5, levels: 2}",
     TWO_MATERIALS("[2, 3]") "boundaries: {ymax: {value: 0}}", false},
};

static void create_case(Fixture *fixture, const Case *test, int degree, const char *quadrature) {
  test_structure = STRUCTURE_ALL;
  fixture_create(fixture, "{degree: %d, quadrature: %s, mesh: {%s}, %s}", degree, quadrature, test->mesh, test->rest);
  int ranks;
  int64_t tiled = fixture->model.op->tiles.cell_count;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  MPI_Allreduce(MPI_IN_PLACE, &tiled, 1, MPI_INT64_T, MPI_SUM, PETSC_COMM_WORLD);
  const int64_t all = fixture->mesh.global_cell_count;
  if (tiled < (ranks > 1 ? all / 8 : test->is_all_tiled ? all : all / 4) || tiled > all)
    fail_msg("%d of %d cells are tiled in %s", (int)tiled, (int)all, fixture->text);
}

typedef PetscErrorCode Apply(Operator *op, GhostedVector *src, GhostedVector *dst);

static void apply_to_random(const Model *model, Apply *apply, GhostedVector *on_host) {
  GhostedVector src, dst;
  OK(vector_create(&model->layout, &src));
  OK(vector_create(&model->layout, &dst));
  OK(vector_create(&model->host_layout, on_host));
  OK(vector_randomize(&src, 11));
  OK(vector_combine((Combination){.shift = NAN}, &dst));
  OK(apply(model->op, &src, &dst));
  OK(vector_copy(&dst, on_host));
  OK(vector_destroy(&src));
  OK(vector_destroy(&dst));
}

static void compare_with_cells(Fixture *fixture, Apply *apply, bool atomic) {
  GhostedVector tiled, again, by_cells;
  OperatorSettings settings = fixture->problem.operator_settings;
  settings.atomic = atomic;
  fixture_rebuild_operator(fixture, settings);
  apply_to_random(&fixture->model, apply, &tiled);
  apply_to_random(&fixture->model, apply, &again);
  if (!atomic) assert_true(relative_difference(&again, &tiled) == 0);
  settings.structure = STRUCTURE_NONE;
  fixture_rebuild_operator(fixture, settings);
  assert_int_equal(operator_structured_cells(fixture->model.op), 0);
  apply_to_random(&fixture->model, apply, &by_cells);
  const double error = relative_difference(&tiled, &by_cells);
  if (!(error < 1e-13)) fail_msg("error %g in %s", error, fixture->text);
  GhostedVector *vectors[] = {&tiled, &again, &by_cells};
  for (int v = 0; v < 3; v++) OK(vector_destroy(vectors[v]));
}

TEST(tiles_match_the_cell_kernel_and_repeat) {
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++)
    for (int degree = 1; degree <= MAX_STENCIL_DEGREE; degree++) {
      Fixture fixture;
      create_case(&fixture, &cases[c], degree, c % 3 == 1 ? "lobatto" : c % 3 ? "gauss_extra" : "gauss");
      compare_with_cells(&fixture, operator_apply, false);
      compare_with_cells(&fixture, operator_apply_unconstrained, c % 2);
      fixture_destroy(&fixture);
    }
}

enum { SOLUTION, PREVIOUS, WEIGHTS, RHS, PRODUCT, NEXT, OPERANDS };

/* The expected step comes from the FP64 operator. */
static void check_fp32_step(const Model *model) {
  GhostLayout layout;
  Operator *op;
  GhostedVector narrow[OPERANDS], wide[OPERANDS], actual, expected;
  OK(ghost_layout_create(PETSC_COMM_WORLD, model->hardware, FP32, model->layout.pattern, &layout));
  OK(operator_create(&layout, operator_settings(model->op), REGION_COUNT, model->regions, model->constrained, &op));
  for (int v = 0; v < OPERANDS; v++) {
    OK(vector_create(&layout, &narrow[v]));
    OK(vector_create(&model->layout, &wide[v]));
    OK(vector_randomize(&wide[v], (unsigned)v));
    OK(vector_convert(1, &wide[v], &narrow[v]));
  }
  const StepArgs step = {narrow[SOLUTION].singles,
                         narrow[PREVIOUS].singles,
                         narrow[WEIGHTS].singles,
                         narrow[RHS].singles,
                         narrow[PRODUCT].singles,
                         narrow[NEXT].singles,
                         0.25f,
                         -0.125f,
                         0.5f,
                         4};
  int32_t done;
  OK(operator_apply_and_step(op, &narrow[SOLUTION], &narrow[PRODUCT], &step, &done));
  assert_int_equal(done, op->tiles.inner_count);
  OK(operator_apply_free_rows(model->op, &wide[SOLUTION], &wide[PRODUCT]));
  OK(vector_combine((Combination){.a = step.c, .x = &wide[RHS], .b = -step.d, .y = &wide[PRODUCT]}, &wide[NEXT]));
  OK(vector_multiply(&wide[WEIGHTS], &wide[NEXT], &wide[NEXT]));
  OK(vector_combine((Combination){1, &wide[NEXT], step.a, &wide[SOLUTION], step.b, &wide[PREVIOUS], 0}, &wide[NEXT]));

  GhostedVector other;
  GhostedVector *on_host[] = {&actual, &expected, &other};
  for (int v = 0; v < 3; v++) OK(vector_create(&model->host_layout, on_host[v]));
  OK(vector_copy(&wide[PRODUCT], &expected));
  OK(vector_copy(&wide[NEXT], &other));
  OK(PetscArraycpy(expected.values, other.values, done));
  for (int v = PRODUCT; v <= NEXT; v++) OK(vector_convert(1, &narrow[v], &wide[v]));
  OK(vector_copy(&wide[PRODUCT], &actual));
  OK(vector_copy(&wide[NEXT], &other));
  OK(PetscArraycpy(actual.values, other.values, done));
  assert_below(relative_difference(&actual, &expected), 3e-6);

  for (int v = 0; v < 3; v++) OK(vector_destroy(on_host[v]));
  for (int v = 0; v < OPERANDS; v++) OK(vector_destroy(&narrow[v]) || vector_destroy(&wide[v]));
  OK(operator_destroy(op));
  OK(ghost_layout_destroy(&layout));
}

TEST(fp32_tiles_take_a_smoothing_step) {
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++)
    for (int degree = 1; degree <= MAX_STENCIL_DEGREE; degree++) {
      Fixture fixture;
      create_case(&fixture, &cases[c], degree, "gauss");
      check_fp32_step(&fixture.model);
      fixture_destroy(&fixture);
    }
}

int run_tile_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tiles_match_the_cell_kernel_and_repeat),
                                     cmocka_unit_test(fp32_tiles_take_a_smoothing_step)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
