/* Hooke's law against closed forms. The coupled kernels against the reference operator, and on rigid motions. */
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "operator/groups/group.h"
#include "operator/laws/law.h"
#include "tests/unit/support.h"

typedef struct {
  const char *transform; /* a format for the third coordinate */
  const char *material;
  Form geometry;
} Case;

#define STEEL "youngs_modulus: 7, poisson_ratio: 0.3"
#define GRADED "youngs_modulus: 2 + x*y + z, poisson_ratio: 0.4*sin(x - y)"
#define PLY "youngs_modulus: [9, 2 + x, 1], poisson_ratio: [0.3, 0.2, 0.4], shear_modulus: [0.8, 0.5, 0.4]"
#define BENT "transform: [x + 0.1*sin(x + 2*y + z), y + 0.1*cos(2*x - z + y)%s]"

static const Case cases[] = {
    {"transform: [x + 0.3*y, 1.2*y - 0.2*x%s]", STEEL, FORM_AFFINE},
    {"geometry_degree: 1, " BENT, STEEL, FORM_TRILINEAR},
    {"geometry_degree: 2, " BENT, STEEL, FORM_STORED},
    {"transform: [2*x, y%s]", GRADED, FORM_AFFINE},
    {"geometry_degree: 1, transform: [-x - x*y/5, y%s]", GRADED, FORM_TRILINEAR},
    {"geometry_degree: 2, " BENT, GRADED, FORM_STORED},
};

static void create_case(Fixture *fixture, const Case *test, int dim, int degree, int quadrature, const char *mesh) {
  static const char *const quadratures[] = {"gauss", "gauss_extra", "lobatto"};
  char transform[256];
  snprintf(transform, sizeof transform, test->transform, dim == 3 ? ", z + 0.2*y" : "");
  fixture_create(fixture,
                 "{equation: elasticity, %s degree: %d, quadrature: %s, mesh: {%s, %s}, materials: {default: {%s}},"
                 " boundaries: {xmin: {displacement: [0, free%s]}, ymax: {displacement: [free, 0%s]}}}",
                 dim == 3     ? ""
                 : degree % 2 ? "plane: stress,"
                              : "plane: strain,",
                 degree, quadratures[quadrature], mesh, transform, test->material, dim == 3 ? ", 0" : "",
                 dim == 3 ? ", free" : "");
}

static void check_against_reference(const Fixture *fixture) {
  const double apply = apply_error(fixture), diagonal = diagonal_error(fixture);
  if (!(apply < 1e-12 && diagonal < 1e-12)) fail_msg("errors %g and %g in %s", apply, diagonal, fixture->text);
}

TEST(axisymmetric_kernels_match_the_reference) {
  for (int k = 0; k < MAX_DEGREE + 4; k++) {
    Fixture fixture;
    fixture_create(&fixture,
                   "{equation: elasticity, plane: axisymmetric, degree: %d, mesh: {box: {cells: [5, 3]}, %s, "
                   "transform: [x + x*y/4, y + x*x/5]}, materials: {default: {%s}}}",
                   1 + k % MAX_DEGREE, k < MAX_DEGREE ? "refine_where: {where: x + y < 0.5}" : "elements: triangles",
                   k % 2 ? STEEL : GRADED);
    assert_below(apply_error(&fixture), 1e-12);
    assert_below(fp32_error(&fixture), 3e-6);
    fixture_destroy(&fixture);
  }
}

TEST(springs_match_the_reference) {
  for (int k = 0; k < 8; k++) {
    Fixture fixture;
    const bool is_solid = k % 2;
    fixture_create(
        &fixture,
        "{equation: elasticity, plane: %s, degree: %d, mesh: {box: {cells: [3, 2%s]}, %s, transform: [x + y*y/4, y + "
        "x/5%s]}, "
        "materials: {default: {" STEEL
        "}}, boundaries: {xmin: {spring: {normal: 90 + y, tangential: 20}}, ymin: {displacement: [0, free%s]}}}",
        is_solid ? "null" : "strain", 1 + k / 2, is_solid ? ", 2" : "",
        k / 2 % 2  ? "refine_where: {where: x + y < 0.3}"
        : is_solid ? "elements: tetrahedra"
                   : "elements: triangles",
        is_solid ? ", z" : "", is_solid ? ", 0" : "");
    check_against_reference(&fixture);
    assert_below(fp32_error(&fixture), 3e-6);
    fixture_destroy(&fixture);
  }
}

TEST(orthotropic_kernels_match_the_reference) {
  for (int k = 0; k < 18; k++) {
    const int dim = 2 + k % 2, degree = 1 + k / 2 % 4;
    Case test = cases[k / 2 % 3];
    char mesh[80];
    test.material = dim == 2 ? PLY ", axes: [[1, x], [-1, 2]]" : PLY ", axes: [[1, x, z], [-1, 2, y]]";
    snprintf(mesh, sizeof mesh, "box: {cells: [3, 2%s]}, elements: %s", dim == 3 ? ", 1" : "",
             k < 10     ? "null"
             : dim == 3 ? "tetrahedra"
                        : "triangles");
    Fixture fixture;
    create_case(&fixture, &test, dim, degree, QUADRATURE_GAUSS, mesh);
    check_against_reference(&fixture);
    assert_below(fp32_error(&fixture), 3e-6);
    fixture_destroy(&fixture);
  }
}

/* Each kernel meets each geometry, with constant and varying materials by turns. */
TEST(kernels_match_the_reference) {
  for (int dim = 2; dim <= 3; dim++)
    for (int degree = 1; degree <= MAX_DEGREE; degree++)
      for (int k = 0; k < 3 * QUADRATURE_COUNT; k++) {
        const Case *test = &cases[k % 3 + 3 * ((k / 3 + degree) % 2)];
        Fixture fixture;
        create_case(&fixture, test, dim, degree, k / 3,
                    dim == 2     ? "box: {cells: [7, 5]}"
                    : degree < 4 ? "box: {cells: [3, 3, 2]}"
                    : degree < 7 ? "box: {cells: [3, 1, 1]}"
                                 : "box: {cells: [1, 1, 1]}");
        assert_int_equal(fixture.model.op->groups[fixture.model.op->group_count - 1].variant.form, test->geometry);
        check_against_reference(&fixture);
        if (k / 3 != QUADRATURE_GAUSS_EXTRA) assert_below(fp32_error(&fixture), 3e-6);
        fixture_destroy(&fixture);
      }
}

/* Returns the largest force, over that of a random field of the same size. */
static double response_to_motion(const Fixture *fixture, int motion) {
  const Model *model = &fixture->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis at_nodes = model_basis(model, lobatto_rule(cells->degree + 1));
  GhostedVector on_host, src, dst;
  double response, usual, shift[3] = {0}, turn[3] = {0};
  (motion < 3 ? shift : turn)[motion % 3] = 1;
  OK(vector_create(&model->host_layout, &on_host));
  OK(vector_create(&model->layout, &src));
  OK(vector_create(&model->layout, &dst));
  for (size_t i = 0; i < local_length(on_host.layout); i++) on_host.values[i] = -INFINITY;
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int node = 0; node < model->dofs.per_cell; node++) {
      if (hanging_directions(mask_of(cells, cell), cells->dim, cells->degree + 1, node)) continue;
      double moved[3];
      cross_product(turn, map_element_point(cells, &at_nodes, cell, node).x, moved);
      for (int c = 0; c < cells->dim; c++)
        on_host.values[cells->dofs[cell * model->dofs.per_cell + node] * cells->dim + c] = shift[c] + moved[c];
    }
  OK(share_maximum(&on_host));
  OK(vector_copy(&on_host, &src));
  OK(operator_apply_unconstrained(model->op, &src, &dst));
  OK(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &dst, NULL, &response));
  OK(vector_randomize(&src, 3));
  OK(operator_apply_unconstrained(model->op, &src, &dst));
  OK(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &dst, NULL, &usual));
  GhostedVector *vectors[] = {&on_host, &src, &dst};
  for (int v = 0; v < 3; v++) OK(vector_destroy(vectors[v]));
  return response / usual;
}

#define REFINED(cells) "box: {cells: " cells "}, refine_where: {where: abs(x) + y + z < 0.3, levels: 2}"

TEST(rigid_motions_have_no_energy_beside_hanging_nodes) {
  for (int dim = 2; dim <= 3; dim++)
    for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++) {
      Fixture fixture;
      CellCounts counts;
      create_case(&fixture, &cases[c], dim, 1 + (int)c % 3, 0, dim == 2 ? REFINED("[3, 2]") : REFINED("[2, 2, 2]"));
      OK(model_count_cells(&fixture.model, &counts));
      assert_true(counts.hanging > 0);
      check_against_reference(&fixture);
      for (int motion = 0; motion < 6; motion++)
        if (dim == 3 || motion < 2 || motion == 5) assert_below(response_to_motion(&fixture, motion), 1e-13);
      fixture_destroy(&fixture);
    }
}

TEST(a_cell_may_be_its_own_periodic_neighbor) {
  Fixture fixture;
  create_case(&fixture, &cases[0], 3, 3, 0, "box: {cells: [3, 2, 1], periodic: [z]}");
  assert_below(apply_error(&fixture), 1e-12);
  fixture_destroy(&fixture);
}

static void expect_stress(const Material *material, const double gradient[3][3], const double expected[3][3]) {
  const Response response = response_at(material, (double[3]){0}, 0);
  double stress[3][3] = {{0}};
  whole_flux(&response, gradient, stress);
  for (int k = 0; k < 9; k++) assert_below(fabs(stress[k / 3][k % 3] - expected[k / 3][k % 3]), 1e-12);
}

/* The kernels and the reference operator share the law, so comparing them cannot show a mistake in it.
 * With E = 200 and nu = 0.25, the shear modulus is 80 and the bulk modulus is 400 / 3. */
TEST(hookes_law_gives_the_closed_forms) {
  Material solid = {.law = LAW_HOOKE, .properties = {[MODULUS].constant = 200, [POISSON_RATIO].constant = 0.25}};
  Material sheet = solid;
  sheet.law = LAW_HOOKE_PLANE_STRESS;
  const double tension[3][3] = {{1}, {0, -0.25}, {0, 0, -0.25}}, tension_in_plane[3][3] = {{1}, {0, -0.25}};
  const double shear[3][3] = {{0, 0, 1}}, none[3][3] = {{0}};
  expect_stress(&solid, tension, (double[3][3]){{200}});
  expect_stress(&sheet, tension_in_plane, (double[3][3]){{200}});
  expect_stress(&solid, shear, (double[3][3]){{0, 0, 80}, {0}, {80}});

  /* A stretch without lateral strain has the modulus E (1 - nu) / ((1 + nu) (1 - 2 nu)). */
  double tensor[SYMMETRIC_ENTRIES];
  own_tensor_at(&solid, 1, (double[3]){0}, tensor);
  const double expected[SYMMETRIC_ENTRIES] = {80, 0, 240, 0, 0, 80};
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) assert_below(fabs(tensor[k] - expected[k]), 1e-12);

  /* A thermal strain that is held back gives -E strain / (1 - 2 nu), or -E strain / (1 - nu) in a sheet. */
  solid.properties[EXPANSION].constant = sheet.properties[EXPANSION].constant = 0.01;
  solid.properties[TEMPERATURE_CHANGE].constant = sheet.properties[TEMPERATURE_CHANGE].constant = 3;
  expect_stress(&solid, none, (double[3][3]){{-12}, {0, -12}, {0, 0, -12}});
  expect_stress(&sheet, none, (double[3][3]){{-8}, {0, -8}});
}

int run_elasticity_tests(void) {
  int ranks;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  const struct CMUnitTest tests[] = {cmocka_unit_test(hookes_law_gives_the_closed_forms),
                                     cmocka_unit_test(springs_match_the_reference),
                                     cmocka_unit_test(rigid_motions_have_no_energy_beside_hanging_nodes),
                                     cmocka_unit_test(a_cell_may_be_its_own_periodic_neighbor)},
                          on_one_rank[] = {cmocka_unit_test(kernels_match_the_reference),
                                           cmocka_unit_test(axisymmetric_kernels_match_the_reference),
                                           cmocka_unit_test(orthotropic_kernels_match_the_reference)};
  return cmocka_run_group_tests(tests, NULL, NULL) || (ranks == 1 && cmocka_run_group_tests(on_one_rank, NULL, NULL));
}
