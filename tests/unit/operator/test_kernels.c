/* Every kernel against the reference operator. */
#include "operator/groups/group.h"
#include "operator/laws/law.h"
#include "tests/unit/support.h"

typedef struct {
  const char *transform[2], *material[2]; /* in 2D and 3D */
  Form form;
} Case;

#define BOTH(text)                                                                                                     \
  { text, text }
#define SHEARED                                                                                                        \
  { "transform: [x + 0.3*y, 1.2*y - 0.2*x]", "transform: [x + 0.3*y, 1.2*y - 0.2*z, z + 0.1*x]" }
#define BENT(degree)                                                                                                   \
  {                                                                                                                    \
    "geometry_degree: " degree ", transform: [x + 0.1*sin(x + 2*y), y + 0.1*cos(2*x - y)]",                            \
        "geometry_degree: " degree                                                                                     \
        ", transform: [x + 0.1*sin(x + 2*y + z), y + 0.1*cos(2*x - z + y), z + 0.1*sin(x*y + z)]"                      \
  }
#define FULL_TENSOR(xy)                                                                                                \
  {                                                                                                                    \
    "conductivity: [[2, " xy "], [" xy ", 1]], reaction: 3",                                                           \
        "conductivity: [[2, " xy ", 0.2], [" xy ", 1, -0.3], [0.2, -0.3, 3]], reaction: 3"                             \
  }
#define VARYING BOTH("conductivity: 1 + x*y + z, reaction: 20*cos(x + y)")

static const Case cases[] = {
    {BOTH("scale: 2"), {"conductivity: [2, 3], reaction: 7", "conductivity: [2, 3, 5], reaction: 7"}, FORM_KRONECKER},
    {SHEARED, FULL_TENSOR("0.5"), FORM_AFFINE},
    {BOTH("scale: 1"), VARYING, FORM_AFFINE},
    {BENT("1"), FULL_TENSOR("0.5"), FORM_TRILINEAR},
    {BENT("1"), VARYING, FORM_TRILINEAR},
    {{"geometry_degree: 1, transform: [-x - x*y/5, y]", "geometry_degree: 1, transform: [-x - x*y/5, y, z]"},
     BOTH("conductivity: 2, reaction: 5"),
     FORM_TRILINEAR},
    {BENT("3"), BOTH("conductivity: 2"), FORM_STORED},
    {SHEARED, FULL_TENSOR("x/2"), FORM_STORED},
};

static const char *const quadratures[] = {"gauss", "gauss_extra", "lobatto"};

/* Convection brings in the kernels of the faces. */
static void create_case(Fixture *fixture, const Case *test, int dim, int degree, int quadrature) {
  fixture_create(
      fixture,
      "{degree: %d, quadrature: %s, solver: {kernel: cells}, mesh: {box: {cells: %s}, %s}, materials: {default: {%s}},"
      " boundaries: {xmin: {value: 0}, ymax: {convection: {coefficient: 9 + x, ambient: 0}}}}",
      degree, quadratures[quadrature],
      dim == 2     ? "[9, 7]"
      : degree < 4 ? "[5, 4, 3]"
      : degree < 6 ? "[3, 3, 2]"
                   : "[3, 1, 1]",
      test->transform[dim - 2], test->material[dim - 2]);
}

/* The faces run first. */
static Form form_of_cells(const Operator *op) { return op->groups[op->group_count - 1].variant.form; }

static void check_dimension(int dim) {
  for (int degree = 1; degree <= HIGHEST_DEGREE_IN(dim); degree++)
    for (int quadrature = 0; quadrature < QUADRATURE_COUNT; quadrature++)
      for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++) {
        Fixture fixture;
        create_case(&fixture, &cases[c], dim, degree, quadrature);
        assert_int_equal(form_of_cells(fixture.model.op), cases[c].form);
        const double apply = apply_error(&fixture), diagonal = diagonal_error(&fixture);
        if (!(apply < 1e-12 && diagonal < 1e-12)) fail_msg("errors %g and %g in %s", apply, diagonal, fixture.text);
        fixture_destroy(&fixture);
      }
}

TEST(kernels_in_2d) { check_dimension(2); }
TEST(kernels_in_3d) { check_dimension(3); }

TEST(mass_kernels_in_3d) {
  for (int degree = 1; degree <= HIGHEST_DEGREE_IN(3); degree++)
    for (int quadrature = 0; quadrature < QUADRATURE_COUNT; quadrature++) {
      Fixture fixture;
      create_case(&fixture, &cases[4], 3, degree, quadrature);
      Region *cells = &fixture.model.regions[CELLS];
      cells->materials[0] = (Material){.properties[REACTION] = cells->materials[0].properties[REACTION]};
      OK(region_free_upload(cells));
      OK(region_upload(cells, test_device));
      fixture_rebuild_operator(&fixture, fixture.problem.operator_settings);
      assert_int_equal(form_of_cells(fixture.model.op), FORM_MASS);
      assert_below(apply_error(&fixture), 1e-12);
      fixture_destroy(&fixture);
    }
}

/* A second material, a hole and a refined corner leave cells between the bricks. */
TEST(bricks_match_their_cells) {
  for (int dim = 2; dim <= 3; dim++)
    for (int degree = 1; degree <= 4; degree++)
      for (int quadrature = 0; quadrature < QUADRATURE_COUNT; quadrature++) {
        Fixture fixture;
        CellCounts counts;
        fixture_create(&fixture,
                       "{degree: %d, quadrature: %s, mesh: {refine: %d, refine_where: {where: x + y + z == 0},"
                       "  box: {cells: [3, 2%s], periodic: [%s], remove: x > 0.7 and y > 0.5}},"
                       " materials: {default: {conductivity: [2, 3%s], reaction: 7}, b: {where: x > 0.5 and y < 0.3, "
                       "reaction: 0}},"
                       " boundaries: {xmin: {value: 0}}}",
                       degree, quadratures[quadrature], degree < 3 ? 4 - degree : 1, dim == 3 ? ", 1" : "",
                       dim == 3 ? "z" : "", dim == 3 ? ", 5" : "");
        OK(model_count_cells(&fixture.model, &counts));
        assert_true(counts.structured >= 1 && counts.structured < fixture.mesh.global_cell_count);
        assert_below(apply_error(&fixture), 1e-13);
        fixture_destroy(&fixture);
      }
}

TEST(rules_integrate_polynomials_exactly) {
  for (int count = 2; count <= MAX_POINTS; count++)
    for (int lobatto = 0; lobatto < 2; lobatto++) {
      const Rule rule = lobatto ? lobatto_rule(count) : gauss_rule(count);
      for (int power = 0; power < 2 * (count - lobatto); power++) {
        double sum = 0;
        for (int q = 0; q < count; q++) sum += rule.weights[q] * pow(rule.points[q], power);
        assert_below(fabs(sum * (power + 1) - 1), 1e-14);
      }
    }
}

/* The kernels and the reference operator share the law, so comparing them cannot show a mistake in it. */
TEST(fouriers_law_multiplies_by_the_conductivity) {
  Material material = {.law = LAW_FOURIER_TENSOR};
  const double xx_xy_yy_xz_yz_zz[] = {9, 1, 8, 2, 3, 7}, gradient[3][3] = {{1, 10, 100}}, expected[] = {219, 381, 732};
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) material.properties[CONDUCTIVITY + k].constant = xx_xy_yy_xz_yz_zz[k];
  const Response response = response_at(&material, (double[3]){0}, 0);
  double flux[3][3] = {{0}};
  whole_flux(&response, gradient, flux);
  for (int d = 0; d < 3; d++) assert_true(flux[0][d] == expected[d]);
}

int run_kernel_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(rules_integrate_polynomials_exactly),
                                     cmocka_unit_test(fouriers_law_multiplies_by_the_conductivity),
                                     cmocka_unit_test(kernels_in_2d),
                                     cmocka_unit_test(kernels_in_3d),
                                     cmocka_unit_test(mass_kernels_in_3d),
                                     cmocka_unit_test(bricks_match_their_cells)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
