/* Every possible mask: the interpolation against its definition, and the kernels against that. */
#include "operator/sampling.h"
#include "tests/unit/support.h"

enum { MOST_MASKS = 8 * 17 };

static int list_masks(int dim, HangingMask masks[MOST_MASKS]) {
  int count = 0;
  for (unsigned mask = 1 << 6; mask < 1 << 9; mask++) {
    bool possible = dim == 3 || !(mask & 0x13C);
    for (int d = 0; d < 3; d++)
      possible &= !face_hangs(mask, d) || (edge_hangs(mask, (d + 1) % 3) && edge_hangs(mask, (d + 2) % 3));
    if (possible) masks[count++] = (HangingMask)mask;
  }
  assert_int_equal(count, dim == 3 ? MOST_MASKS : 4 * 3);
  return count;
}

static double lagrange(const Rule *nodes, int i, double x) {
  double value = 1;
  for (int j = 0; j < nodes->count; j++)
    if (j != i) value *= (x - nodes->points[j]) / (nodes->points[i] - nodes->points[j]);
  return value;
}

static bool node_hangs(int n, unsigned mask, const int at[3]) {
  bool outer[3], hangs = false;
  for (int d = 0; d < 3; d++) outer[d] = at[d] == (int)(mask >> d & 1) * (n - 1);
  for (int d = 0; d < 3; d++)
    hangs |= (mask >> (3 + d) & 1 && outer[d]) || (mask >> (6 + d) & 1 && outer[(d + 1) % 3] && outer[(d + 2) % 3]);
  return hangs;
}

/* The weights of the listed nodes in the value at one node. If that hangs, they are the parent's basis functions at its
 * place in the parent. */
static void plain_weights(const Rule *nodes, int dim, unsigned mask, int node, double *weights) {
  const int n = nodes->count, at[3] = {node % n, node / n % n, node / n / n};
  const bool hangs = node_hangs(n, mask, at);
  double along[3][MAX_NODES];
  for (int d = 0; d < 3; d++)
    for (int i = 0; i < n; i++)
      along[d][i] = hangs && d < dim ? lagrange(nodes, i, (nodes->points[at[d]] + (mask >> d & 1)) / 2) : i == at[d];
  for (int k = 0; k < (dim == 3 ? n : 1); k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) *weights++ = along[0][i] * along[1][j] * along[2][k];
}

static void check_interpolation(int dim, int degree, unsigned mask, unsigned *seed) {
  const Rule nodes = lobatto_rule(degree + 1);
  const int count = integer_power(degree + 1, dim);
  double in[MAX_SAMPLES], forward[MAX_SAMPLES], transposed[MAX_SAMPLES];
  for (int i = 0; i < count; i++) in[i] = forward[i] = transposed[i] = rand_r(seed) / (double)RAND_MAX;
  resolve_hanging(halving_of_degree(degree), mask, dim, false, 1, forward);
  resolve_hanging(halving_of_degree(degree), mask, dim, true, 1, transposed);
  for (int to = 0; to < count; to++) {
    double weights[MAX_SAMPLES];
    plain_weights(&nodes, dim, mask, to, weights);
    for (int from = 0; from < count; from++) {
      forward[to] -= weights[from] * in[from];
      transposed[from] -= weights[from] * in[to];
    }
  }
  for (int i = 0; i < count; i++) assert_below(fabs(forward[i]) + fabs(transposed[i]), 1e-13);
}

TEST(masks_interpolate_from_the_parent) {
  unsigned seed = 4;
  HangingMask masks[MOST_MASKS];
  for (int dim = 2; dim <= 3; dim++)
    for (int m = list_masks(dim, masks) - 1; m >= 0; m--)
      for (int degree = 1; degree <= MAX_DEGREE; degree++) check_interpolation(dim, degree, masks[m], &seed);
}

/* The operator takes masks as they come, so a plain box can carry all of them, with free cells in between. */
static void check_kernels(int dim, int degree, const char *quadrature, const char *transform, const char *material) {
  Fixture fixture;
  fixture_create(&fixture, "{degree: %d, quadrature: %s, mesh: {box: {cells: %s}, %s}, materials: {default: {%s}}}",
                 degree, quadrature, dim == 2 ? "[5, 4]" : "[6, 5, 5]", transform, material);
  HangingMask masks[MOST_MASKS], of_cells[6 * 5 * 5] = {0};
  Region *region = &fixture.model.regions[CELLS];
  for (int m = list_masks(dim, masks) - 1; m >= 0; m--) of_cells[m * 7 % region->elements.count] = masks[m];
  region->elements.masks = of_cells;
  OK(region_free_upload(region));
  OK(region_upload(region, test_device));
  fixture_rebuild_operator(&fixture, fixture.problem.operator_settings);
  const double apply = apply_error(&fixture), diagonal = diagonal_error(&fixture);
  if (!(apply < 1e-12 && diagonal < 1e-12)) fail_msg("errors %g and %g in %s", apply, diagonal, fixture.text);
  fixture_destroy(&fixture);
}

TEST(kernels_resolve_every_mask) {
  const char *const quadratures[] = {"gauss", "gauss_extra", "lobatto"};
  for (int dim = 2; dim <= 3; dim++)
    for (int degree = 1; degree <= HIGHEST_DEGREE_IN(dim); degree++) {
      char bent[128];
      snprintf(bent, sizeof bent, "geometry_degree: %d, transform: [x + (x + y + z)^2/20, y + x*y/9%s]", 1 + degree % 2,
               dim == 3 ? ", z - x*y*z/7" : "");
      const bool both = dim == 2 || degree <= 4; /* the reference is slow */
      if (both || degree % 2 == 0)
        check_kernels(dim, degree, "gauss", "scale: 1",
                      degree % 3 ? "reaction: 50" : "conductivity: 1 + x, reaction: 50");
      if (both || degree % 2 == 1) check_kernels(dim, degree, quadratures[(degree + 1) % 3], bent, "reaction: 50");
    }
}

int run_mask_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(masks_interpolate_from_the_parent),
                                     cmocka_unit_test(kernels_resolve_every_mask)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
