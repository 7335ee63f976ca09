/* The tangent of each law of a solid against central differences of its forces. */
#include "ghost/algebra.h"
#include "model/setup.h"
#include "operator/deformation/deformation.h"
#include "tests/unit/support.h"

static const struct {
  const char *plane, *mesh;
} bodies[] = {{"strain", "box: {cells: [3, 2]}, transform: [x + 0.1*y*y, y + 0.2*x], refine_where: {where: x < 0.4}"},
              {"axisymmetric", "box: {cells: [3, 2]}, transform: [x + 0.1*x*y*y, y + 0.2*x]"},
              {"null", "box: {cells: [2, 2, 2]}, refine_where: {where: x + y + z > 2.9}"},
              {"strain", "box: {cells: [3, 2]}, transform: [x + 0.1*y*y, y + 0.2*x], elements: triangles"},
              {"axisymmetric", "box: {cells: [3, 2]}, elements: triangles"},
              {"null", "box: {cells: [2, 1, 2]}, transform: [x + 0.1*y*z, y, z], elements: tetrahedra"}};

#define ISOTROPIC "youngs_modulus: 2 + x, poisson_ratio: 0.3, thermal_expansion: 0.01, temperature_change: 3*y"

static const struct {
  const char *deformation, *material;
} laws[] = {
    {"large", ISOTROPIC},
    {"large", "youngs_modulus: [3, 2, 1], poisson_ratio: [0.2, 0.1, 0.3], shear_modulus: [1, 0.5, 0.7]"},
    {"large", ISOTROPIC ", model: neo_hooke"},
    {"small", ISOTROPIC ", yield_stress: 0.01"},
    {"small", ISOTROPIC ", yield_stress: 0.005 + 0.1*plastic_strain^0.3"},
    {"large", ISOTROPIC ", yield_stress: 0.02 - 0.01*exp(-30*plastic_strain)"},
};

/* The forces at u + step direction. */
static void evaluate_at(Deformation *deformation, const GhostedVector *u, double step, const GhostedVector *direction,
                        GhostedVector *moved, GhostedVector *forces) {
  OK(vector_combine((Combination){.a = 1, .x = u, .b = step, .y = direction}, moved));
  OK(deformation_evaluate(deformation, moved, true, forces));
}

/* The points have yielded in an earlier step, in another direction. None may begin to yield within the differences. */
static double derivative_error(Model *model) {
  const double step = 1e-8, size = 0.02 / (model->problem->degree * model->problem->degree);
  Deformation deformation;
  GhostedVector u, direction, moved, ahead, behind, differences;
  GhostedVector *vectors[] = {&u, &direction, &moved, &ahead, &behind};
  for (int v = 0; v < 5; v++) OK(vector_create(&model->layout, vectors[v]));
  OK(vector_create(&model->host_layout, &differences));
  OK(model_move_loads(model, 1));
  OK(deformation_create(model->op, &model->regions[CELLS], &deformation));
  OK(vector_randomize(&u, 3));
  OK(set_constrained_values(model->op, 0, &u));
  OK(vector_combine((Combination){.a = size / 2, .x = &u}, &u));
  OK(vector_randomize(&direction, 4));
  OK(set_constrained_values(model->op, 0, &direction));
  evaluate_at(&deformation, &u, size / 3, &direction, &moved, &ahead);
  deformation_accept(&deformation);

  evaluate_at(&deformation, &u, step, &direction, &moved, &ahead);
  evaluate_at(&deformation, &u, -step, &direction, &moved, &behind);
  OK(vector_combine((Combination){.a = 0.5 / step, .x = &ahead, .b = -0.5 / step, .y = &behind}, &ahead));
  OK(vector_copy(&ahead, &differences));
  evaluate_at(&deformation, &u, 0, &direction, &moved, &ahead);
  OK(operator_apply_unconstrained(model->op, &direction, &ahead));
  const double error = relative_difference(&ahead, &differences);

  OK(deformation_destroy(&deformation));
  for (int v = 0; v < 5; v++) OK(vector_destroy(vectors[v]));
  OK(vector_destroy(&differences));
  return error;
}

TEST(each_law_has_its_exact_tangent) {
  for (size_t b = 0; b < PETSC_STATIC_ARRAY_LENGTH(bodies); b++)
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(laws); k++) {
      static const char *const quadratures[] = {"gauss", "gauss_extra", "lobatto"};
      Fixture fixture;
      fixture_create(&fixture,
                     "{equation: elasticity, deformation: %s, degree: %d, quadrature: %s, plane: %s, mesh: {%s}, "
                     "materials: {default: {%s}}, boundaries: {xmax: {pressure: 1 + y, spring: 0.5}}}",
                     laws[k].deformation, 1 + (int)(b + k) % 4, quadratures[b < 3 ? k % 3 : 0], bodies[b].plane,
                     bodies[b].mesh, laws[k].material);
      assert_below(derivative_error(&fixture.model), 1e-7);
      fixture_destroy(&fixture);
    }
}

int run_tangents_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_law_has_its_exact_tangent)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
