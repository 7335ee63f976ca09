/* The FP32 kernels, the transfers and the V-cycle. */
#include "device/memory.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "solver/multigrid/hierarchy.h"
#include "solver/multigrid/multigrid.h"
#include "tests/unit/support.h"

static const char *const shapes[] = {
    "scale: 1e-12",
    "transform: [x + 0.3*y, 1.2*y - 0.2*x%s]",
    "scale: 1e-12, geometry_degree: 1, transform: [x + 2e11*x*y, y + 1e11*x*y%s]",
    "geometry_degree: 2, transform: [x + 0.1*sin(x + 2*y), y + 0.1*cos(2*x - y)%s]",
};

/* With hanging nodes and convection. The tiny trilinear cells would underflow without their own scaling. */
TEST(fp32_kernels_match_fp64) {
  for (int dim = 2; dim <= 3; dim++)
    for (int degree = 1; degree <= MAX_DEGREE; degree++)
      for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(shapes); s++) {
        Fixture fixture;
        char shape[128];
        snprintf(shape, sizeof shape, shapes[s], dim == 3 ? ", z" : "");
        fixture_create(
            &fixture,
            "{degree: %d, quadrature: %s, mesh: {box: {cells: [2, 1%s]}, %s, refine_where: {where: x + y == 0}},"
            " materials: {default: {conductivity: %s, reaction: 3}},"
            " boundaries: {xmin: {value: 0}, ymax: {convection: {coefficient: 9, ambient: 0}}}}",
            degree, (degree + s) % 3 ? "gauss" : "lobatto", dim == 3 ? ", 1" : "", shape, s ? "2 + x" : "2");
        const double error = fp32_error(&fixture);
        if (!(error < 3e-6 && error > 0)) fail_msg("error %g in %s", error, fixture.text);
        fixture_destroy(&fixture);
      }
}

typedef struct {
  Fixture fixture;
  Multigrid *multigrid;
} Setup;

#define LAYER "layer: {where: x > 0.9 and y > 0.6 and y < 0.7, "
#define DIFFUSION_DATA                                                                                                 \
  "materials: {default: {reaction: 1}, " LAYER "conductivity: 100}},"                                                  \
  " boundaries: {xmin: {value: 0}, ymax: {convection: {coefficient: 9, ambient: 0}}}"
#define ELASTIC_DATA                                                                                                   \
  "equation: elasticity, plane: %s, materials: {default: {youngs_modulus: 1, poisson_ratio: 0.3}, " LAYER              \
  "poisson_ratio: 0}}, boundaries: {xmin: {displacement: [0, free%s]}, ymax: {displacement: [free, 0%s]}}"

/* A thin layer and a small patch that only the fine cells resolve, a refined corner, and a periodic pair of sides. */
static void set_up(Setup *setup, int dim, int degree, bool is_elastic) {
  const char *third = dim == 3 ? ", 0" : "";
  char data[512];
  snprintf(data, sizeof data, is_elastic ? ELASTIC_DATA : DIFFUSION_DATA "%.0s%.0s%.0s", dim == 3 ? "null" : "strain",
           third, third);
  fixture_create(&setup->fixture,
                 "{degree: %d, mesh: {box: {cells: [3, 2%s]}, refine: %d, refine_where: {where: x + y < 0.3}}, %s}",
                 degree, dim == 3 ? ", 1], periodic: [z" : "",
                 (dim == 2     ? 4
                  : degree < 4 ? 3
                               : 2) -
                     (is_elastic && degree > 1),
                 data);
  const Model *model = &setup->fixture.model;
  const Discretization fine = model_discretization(model);
  GhostedVector diagonal;
  OK(vector_create(&model->layout, &diagonal));
  OK(operator_diagonal(model->op, &diagonal));
  OK(multigrid_create(&fine, model->op, &diagonal, &setup->multigrid));
  OK(vector_destroy(&diagonal));
}

static void tear_down(Setup *setup) {
  OK(multigrid_destroy(setup->multigrid));
  fixture_destroy(&setup->fixture);
}

static void randomize_singles(GhostedVector *vector, unsigned seed) {
  GhostLayout layout;
  GhostedVector wide;
  OK(ghost_layout_create(PETSC_COMM_WORLD, hardware_of(vector->layout), FP64, vector->layout->pattern, &layout));
  OK(vector_create(&layout, &wide));
  OK(vector_randomize(&wide, seed));
  OK(vector_convert(1, &wide, vector));
  OK(vector_destroy(&wide));
  OK(ghost_layout_destroy(&layout));
}

static double dot(const GhostedVector *x, const GhostedVector *y) {
  double product;
  OK(vector_reduce(REDUCE_DOT, x, y, &product));
  return product;
}

/* The coarse matrix is P^T A P where the quadrature is exact, as it is here. That holds only if the interpolation, its
 * transpose, and the coarse level's materials and constraints are all right. */
static void check_galerkin(Level *fine, Level *coarse) {
  randomize_singles(&coarse->rhs, 1);
  OK(level_presmooth(coarse)); /* a random vector that is zero where constrained */
  OK(vector_zero(&fine->solution));
  OK(vector_zero(&fine->rhs));
  OK(level_add_correction(fine, coarse));
  OK(level_restrict_residual(fine, coarse));
  if (coarse->op)
    OK(operator_apply_free_rows(coarse->op, &coarse->solution, &coarse->product));
  else
    OK(sparse_multiply(&coarse->matrix, &coarse->solution, SPARSE_ASSIGN, (StepArgs){.next = coarse->product.singles}));
  const double energy = dot(&coarse->solution, &coarse->product);
  assert_true(energy > 0);
  assert_below(fabs(dot(&coarse->solution, &coarse->rhs) / energy + 1), 1e-5);
}

static void check_symmetry_and_repeat(Setup *setup) {
  const Model *model = &setup->fixture.model;
  GhostedVector in[2], out[2];
  for (int v = 0; v < 2; v++) {
    OK(vector_create(&model->layout, &in[v]));
    OK(vector_create(&model->layout, &out[v]));
    OK(vector_randomize(&in[v], v));
    OK(multigrid_apply(setup->multigrid, &in[v], 1, &out[v]));
  }
  const double energy = dot(&in[0], &out[0]), size = sqrt(energy * dot(&in[1], &out[1]));
  assert_true(energy > 0);
  assert_below(fabs(dot(&in[0], &out[1]) - dot(&in[1], &out[0])), 1e-5 * size);
  OK(multigrid_apply(setup->multigrid, &in[0], 1e6, &out[1]));
  assert_true(dot(&in[0], &out[1]) == energy);
  for (int v = 0; v < 2; v++) {
    OK(vector_destroy(&in[v]));
    OK(vector_destroy(&out[v]));
  }
}

TEST(levels_are_galerkin_and_the_cycle_symmetric) {
  for (int dim = 2; dim <= 3; dim++)
    for (int k = 0; k < MAX_DEGREE + 3; k++) { /* the last are elastic */
      Setup setup;
      set_up(&setup, dim, 1 + k % MAX_DEGREE, k >= MAX_DEGREE);
      Level *levels = setup.multigrid->levels;
      check_symmetry_and_repeat(&setup);
      assert_true(levels[0].smoother && levels[1].smoother);
      for (int l = 0; levels[l + 1].smoother; l++) check_galerkin(&levels[l], &levels[l + 1]);
      tear_down(&setup);
    }
}

int run_multigrid_tests(void) {
  test_structure = STRUCTURE_ALL;
  const struct CMUnitTest tests[] = {cmocka_unit_test(fp32_kernels_match_fp64),
                                     cmocka_unit_test(levels_are_galerkin_and_the_cycle_symmetric)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
