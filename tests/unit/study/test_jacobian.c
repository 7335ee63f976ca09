/* The derivative of each nonlinear term against central differences of the residual. */
#include "ghost/algebra.h"
#include "study/nonlinear/nonlinear_solve.h"
#include "tests/unit/support.h"

static const char *const meshes[] = {
    "box: {cells: [3, 2]}, transform: [x + 0.1*y*y, y + 0.2*x], refine_where: {where: x < 0.4}",
    "box: {cells: [2, 2, 2]}, refine_where: {where: x + y + z < 1}",
    "box: {cells: [3, 2]}, transform: [x + 0.1*y*y, y + 0.2*x], elements: triangles",
    "box: {cells: [2, 1, 2]}, elements: tetrahedra"};

static const struct {
  const char *material, *boundary;
} terms[] = {
    {"conductivity: exp(T*x) + sqrt(T)", "flux: 1"},
    {"conductivity: [exp(T), 1 + T^2", "flux: 1"},
    {"source: 4 - y*T^3", "flux: 1"},
    {"reaction: log(1 + T), source: 1", "flux: 1"},
    {"density: 2 + T, specific_heat: 1 + x*T^2", "flux: 1"},
    {"latent_heat: {amount: 3, from: 0, to: 4}", "flux: 1"},
    {"source: 1", "flux: y*cos(T)"},
    {"source: 1", "convection: {coefficient: 1.3*abs(T - 5)^(1/3), ambient: 2 + T/4}"},
    {"source: 1", "radiation: {emissivity: 0.5 + 0.1*T, ambient: 2 + T/4}"},
};

/* The residual at u + step direction. */
static void evaluate_at(NonlinearSolve *solve, const GhostedVector *u, double step, const GhostedVector *direction,
                        GhostedVector *moved) {
  OK(vector_combine((Combination){.a = 1, .x = u, .b = step, .y = direction}, moved));
  OK(nonlinear_evaluate(solve, moved));
}

static double derivative_error(Model *model) {
  const double step = 1e-5;
  LinearSolver solver = {0};
  NonlinearSolve solve;
  GhostedVector u, direction, moved, product, differences;
  GhostedVector *vectors[] = {&u, &direction, &moved, &product};
  for (int v = 0; v < 4; v++) OK(vector_create(&model->layout, vectors[v]));
  OK(vector_create(&model->host_layout, &differences));
  OK(nonlinear_solve_create(model, (NonlinearSettings){.linear = model->problem->solver, .max_iterations = 1}, &solver,
                            &solve));
  OK(vector_randomize(&u, 3));
  OK(vector_randomize(&direction, 4));
  OK(vector_combine((Combination){.a = 0.1, .x = &direction, .shift = 1}, &moved));
  OK(set_earlier_model_state(model, &moved));
  OK(vector_combine((Combination){.a = 0.1, .x = &u, .shift = 2}, &u));

  evaluate_at(&solve, &u, step, &direction, &moved);
  OK(vector_copy(&solve.reactions, &product));
  evaluate_at(&solve, &u, -step, &direction, &moved);
  OK(vector_combine((Combination){.a = 0.5 / step, .x = &product, .b = -0.5 / step, .y = &solve.reactions}, &product));
  OK(vector_copy(&product, &differences));

  evaluate_at(&solve, &u, 0, &direction, &moved);
  operator_include_drift(model->op, true);
  OK(operator_apply_unconstrained(model->op, &direction, &product));
  const double error = relative_difference(&product, &differences);
  OK(nonlinear_solve_destroy(&solve));
  for (int v = 0; v < 4; v++) OK(vector_destroy(vectors[v]));
  OK(vector_destroy(&differences));
  return error;
}

TEST(each_term_has_its_exact_derivative) {
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(meshes); m++)
    for (size_t t = 0; t < PETSC_STATIC_ARRAY_LENGTH(terms); t++) {
      Fixture fixture;
      const char *end_of_list = !strchr(terms[t].material, '[') ? "" : m % 2 ? ", 2 + sin(T)]" : "]";
      fixture_create(&fixture,
                     "{degree: %d, plane: %s, mesh: {%s}, temperature_unit: kelvin, stefan_boltzmann: 0.1, "
                     "time: {end: 1, step: 0.1}, materials: {default: {%s%s}}, boundaries: {xmax: {%s}}}",
                     1 + (int)(m + t) % 4, m % 2 == 0 && t % 2 ? "axisymmetric" : "null", meshes[m], terms[t].material,
                     end_of_list, terms[t].boundary);
      assert_below(derivative_error(&fixture.model), 1e-8);
      fixture_destroy(&fixture);
    }
}

int run_jacobian_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_term_has_its_exact_derivative)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
