/* The rules on simplices against exact moments, and the simplex kernels against the reference operator. */
#include "ghost/algebra.h"
#include "operator/groups/group.h"
#include "tests/unit/support.h"

TEST(rules_integrate_all_monomials_of_their_degree) {
  for (int dim = 1; dim <= 3; dim++)
    for (int count = 1; count <= 6; count++) {
      const Rule rule = gauss_rule(count);
      const int degree = count < 6 ? 2 * (count - 1) : 9;
      PointList points;
      list_simplex_points(dim, &rule, &points);
      for (int k = 0, powers[3] = {0}; k < node_count(cell_type(dim, true), degree);
           k++, next_node(cell_type(dim, true), degree, powers)) {
        double sum = 0, exact = 1 / tgamma(powers[0] + powers[1] + powers[2] + dim + 1);
        for (int d = 0; d < dim; d++) exact *= tgamma(powers[d] + 1);
        for (int q = 0; q < points.count; q++) {
          const double *at = points.at[q];
          assert_true(points.weights[q] > 0 && distance_outside(cell_type(dim, true), at) < 0);
          sum += points.weights[q] * pow(at[0], powers[0]) * pow(at[1], powers[1]) * pow(at[2], powers[2]);
        }
        assert_below(fabs(sum / exact - 1), 2e-14);
      }
    }
}

#define SKEWED "transform: [x + 0.3*y, 1.2*y - 0.2*x%s], geometry_degree: 1"
#define BENT "geometry_degree: 2, transform: [-x - 0.1*sin(x + 2*y + z), y + 0.1*cos(2*x - z + y)%s]"
#define COOLED "xmin: {value: 0}, ymax: {convection: {coefficient: 3 + x, ambient: 1}}"
#define HELD "xmin: {displacement: [0, free%s]}"

static const struct {
  const char *transform, *material, *boundaries;
  Form form;
} cases[] = {
    {SKEWED, "conductivity: 2", COOLED, FORM_AFFINE},
    {SKEWED, "conductivity: 2, reaction: 30", COOLED, FORM_AFFINE},
    {SKEWED, "conductivity: 2, reaction: 30*x*x", COOLED, FORM_AFFINE},
    {SKEWED, "conductivity: 2 + x*y, reaction: 30", COOLED, FORM_STORED},
    {BENT, "conductivity: 2", COOLED, FORM_STORED},
    {SKEWED, "youngs_modulus: 7, poisson_ratio: 0.3", HELD, FORM_AFFINE},
    {BENT, "youngs_modulus: 7, poisson_ratio: 0.3", HELD, FORM_STORED},
    {SKEWED, "youngs_modulus: 2 + x*y + z, poisson_ratio: 0.4*sin(x - y)", HELD, FORM_STORED},
};

static void create_case(Fixture *fixture, size_t c, int dim, int degree, const char *mesh) {
  const bool is_solid = strstr(cases[c].material, "youngs");
  char transform[256], boundaries[128];
  snprintf(transform, sizeof transform, cases[c].transform, dim == 3 ? ", z + 0.2*y" : "");
  snprintf(boundaries, sizeof boundaries, cases[c].boundaries, dim == 3 ? ", 0" : "");
  fixture_create(
      fixture,
      "{equation: %s, %s degree: %d, mesh: {elements: %s, %s, %s}, materials: {default: {%s}}, boundaries: {%s}}",
      is_solid ? "elasticity" : "diffusion", is_solid && dim == 2 ? "plane: stress," : "", degree,
      dim == 2 ? "triangles" : "tetrahedra", mesh, transform, cases[c].material, boundaries);
}

static void check_against_reference(const Fixture *fixture) {
  const double apply = apply_error(fixture), diagonal = diagonal_error(fixture), fp32 = fp32_error(fixture);
  if (!(apply < 1e-12 && diagonal < 1e-12 && fp32 < 5e-6))
    fail_msg("errors %g, %g and %g in %s", apply, diagonal, fp32, fixture->text);
}

TEST(kernels_match_the_reference) {
  for (int dim = 2; dim <= 3; dim++)
    for (int degree = 1; degree <= MAX_SIMPLEX_DEGREE; degree++)
      for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++) {
        Fixture fixture;
        create_case(&fixture, c, dim, degree, dim == 2 ? "box: {cells: [11, 7]}" : "box: {cells: [4, 3, 2]}");
        const Operator *op = fixture.model.op;
        for (const Group *group = op->groups; group < op->groups + op->group_count; group++)
          if (group->region == &fixture.model.regions[CELLS]) assert_int_equal(group->variant.form, cases[c].form);
        check_against_reference(&fixture);
        fixture_destroy(&fixture);
      }
}

TEST(a_cell_may_be_its_own_periodic_neighbor) {
  Fixture fixture;
  create_case(&fixture, 5, 3, 3, "box: {cells: [3, 1, 1], periodic: [y, z]}");
  check_against_reference(&fixture);
  fixture_destroy(&fixture);
}

/* The mesh has many clusters, and a small window makes them wait for each other. */
TEST(clusters_add_in_a_fixed_order) {
  Fixture fixture;
  create_case(&fixture, 5, 3, 2,
              "box: {cells: [5, 4, 4]}, refine: 1, refine_where: {where: abs(x) + y + z < 0.4, levels: 2}");
  fixture_rebuild_operator(&fixture, (OperatorSettings){.window = 1500});
  assert_below(apply_error(&fixture), 1e-12);
  GhostedVector src, dst, first;
  OK(vector_create(&fixture.model.layout, &src));
  OK(vector_create(&fixture.model.layout, &dst));
  OK(vector_create(&fixture.model.host_layout, &first));
  OK(vector_randomize(&src, 1));
  for (int run = 0; run < 5; run++) {
    OK(operator_apply(fixture.model.op, &src, &dst));
    if (run == 0) OK(vector_copy(&dst, &first));
    assert_true(relative_difference(&dst, &first) == 0);
  }
  GhostedVector *vectors[] = {&src, &dst, &first};
  for (int v = 0; v < 3; v++) OK(vector_destroy(vectors[v]));
  fixture_rebuild_operator(&fixture, (OperatorSettings){.atomic = true});
  assert_below(apply_error(&fixture), 1e-12);
  assert_below(diagonal_error(&fixture), 1e-12);
  fixture_destroy(&fixture);
}

int run_simplex_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rules_integrate_all_monomials_of_their_degree), cmocka_unit_test(kernels_match_the_reference),
      cmocka_unit_test(a_cell_may_be_its_own_periodic_neighbor), cmocka_unit_test(clusters_add_in_a_fixed_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
