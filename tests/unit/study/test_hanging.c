/* Solves on randomly refined meshes, and the steps of an adaptive cycle. */
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "model/adapt/estimate.h"
#include "model/adapt/marking.h"
#include "model/cell_values.h"
#include "model/measure/cells/cell_results.h"
#include "operator/sampling.h"
#include "physics/catalog.h"
#include "study/steady/steady_solve.h"
#include "tests/unit/support.h"

static Label random_refinement(unsigned *seed, int levels) {
  Label label;
  double at[3];
  for (int d = 0; d < 3; d++) at[d] = rand_r(seed) % 7 / 6.0;
  snprintf(label.text, sizeof label.text,
           "refine_where: [{where: 'sin(%d + 977*x + 571*y + 1301*z) > 0.99'},"
           " {where: 'abs(x - %g) + abs(y - %g) + z*abs(z - %g) < 0.26 and z*%g <= z*z + 0.1', levels: %d}]",
           rand_r(seed) % 1000, at[0], at[1], at[2], at[2], levels);
  return label;
}

static double solve_for(Fixture *fixture, SteadySolve *steady, const char *key) {
  double seconds = 0;
  json_t *summary = json_object();
  OK(steady_solve_create(physics_of(fixture->problem.equation), &fixture->model, false, steady));
  OK(steady_solve_run(steady, NULL, &seconds));
  assert_true(steady->report.converged);
  OK(add_cell_results(&steady->solution, summary));
  assert_true(json_is_number(json_object_get(summary, key)));
  const double number = json_number_value(json_object_get(summary, key));
  json_decref(summary);
  return number;
}

static double largest_estimate(const SteadySolve *steady) {
  const Mesh *mesh = steady->model->mesh;
  double *errors, largest = 0;
  OK(PetscMalloc1(mesh->cell_count, &errors));
  OK(estimate_errors(steady->model, steady->solution.values.values, errors));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) largest = fmax(largest, errors[cell]);
  OK(PetscFree(errors));
  return largest;
}

static void check_symmetry(const Model *model) {
  GhostedVector vectors[2], product;
  double forms[2], size;
  OK(vector_create(&model->layout, &product));
  for (unsigned v = 0; v < 2; v++) {
    OK(vector_create(&model->layout, &vectors[v]));
    OK(vector_randomize(&vectors[v], v));
  }
  for (int v = 0; v < 2; v++) {
    OK(operator_apply(model->op, &vectors[v], &product));
    OK(vector_reduce(REDUCE_DOT, &vectors[1 - v], &product, &forms[v]));
  }
  OK(vector_norm(&product, &size));
  assert_below(fabs(forms[0] - forms[1]), 1e-13 * size);
  for (int v = 0; v < 2; v++) OK(vector_destroy(&vectors[v]));
  OK(vector_destroy(&product));
}

static int64_t check_exactness(Fixture *fixture) {
  SteadySolve steady;
  CellCounts counts;
  check_symmetry(&fixture->model);
  if (fixture->problem.degree <= 3) assert_below(fmax(apply_error(fixture), diagonal_error(fixture)), 1e-12);
  const double error = solve_for(fixture, &steady, "h1_error"), estimate = largest_estimate(&steady);
  /* On a curved hanging face the estimate interpolates a flux that is no polynomial. */
  const double estimate_bound = fixture->problem.mesh.transform.has_map ? 1e-3 : 1e-10;
  if (!(error < 1e-10 && estimate < estimate_bound))
    fail_msg("error %g and estimate %g in %s", error, estimate, fixture->text);
  OK(model_count_cells(&fixture->model, &counts));
  OK(steady_solve_destroy(&steady));
  fixture_destroy(fixture);
  return counts.hanging;
}

/* Along a periodic x, the solution is a spline with a break at x = 1/2. The hole has edges with no boundary face. */
TEST(polynomials_are_reproduced) {
  unsigned seed = 11;
  int with_hanging = 0;
  for (int trial = 0; trial < 26; trial++) {
    const int dim = trial < 16 ? 2 : 3, degree = 1 + trial % 16 / 2;
    const bool periodic = trial % 2;
    Fixture fixture;
    fixture_create(
        &fixture,
        "{degree: %d, define: {p: %d, f: '%s', fxx: '%s', g: (y + 1)^p/2^p, h: %s, hzz: %s},"
        " mesh: {box: {cells: [2, 2%s], %s}, %s},"
        " materials: {default: {reaction: 1, source: f*g*h*(1 - p*(p - 1)/(y + 1)^2) - fxx*g*h - f*g*hzz}},"
        " boundaries: {default: {value: f*g*h}, ymin: {flux: -p*f*g*h, convection: {coefficient: 3, ambient: f*g*h}}},"
        " exact: f*g*h, solver: {tolerance: 1e-15}}",
        degree, degree,
        !periodic    ? "(x + 1)^p/2^p"
        : degree > 1 ? "1 + (x - 0.5)*if(x < 0.5, -x, x - 1)"
                     : "1",
        !periodic    ? "f*p*(p - 1)/(x + 1)^2"
        : degree > 1 ? "if(x < 0.5, -2, 2)"
                     : "0",
        dim == 3 && !periodic ? "(2 - z)^p/2^p" : "1", dim == 3 && !periodic ? "h*p*(p - 1)/(2 - z)^2" : "0",
        dim == 2   ? ""
        : periodic ? ", 1"
                   : ", 2",
        !periodic  ? "remove: x > 0.5 and y > 0.5 and z < 0.5"
        : dim == 2 ? "periodic: [x]"
                   : "periodic: [x, z]",
        random_refinement(&seed, dim == 2     ? 3
                                 : degree < 4 ? 2
                                              : 1)
            .text);
    with_hanging += check_exactness(&fixture) > 0;
  }
  assert_true(with_hanging >= 22);
}

/* A linear field is exact on curved cells of the same degree, unless a gap opens between them. */
TEST(curved_meshes_have_no_gaps) {
  unsigned seed = 5;
  for (int trial = 0; trial < 8; trial++) {
    const int dim = 2 + trial % 2;
    Fixture fixture;
    fixture_create(&fixture,
                   "{degree: %d, quadrature: gauss_extra, define: {u: 1 + x - 2*y + 3*z}, exact: u,"
                   " mesh: {box: {cells: [2, 2%s], remove: x > 0.5 and y > 0.5 and z < 0.5}, %s,"
                   "  transform: [x + sin(3*y + z)/15, y + exp(x - z)/15%s]},"
                   " boundaries: {default: {value: u}}, solver: {tolerance: 1e-15}}",
                   1 + trial / 2, dim == 3 ? ", 2" : "", random_refinement(&seed, 2).text,
                   dim == 3 ? ", z + sin(2*x + 3*y)/15" : "");
    assert_true(check_exactness(&fixture) > 0);
  }
}

static double *interpolate_exact(const Fixture *fixture) {
  const Elements *cells = &fixture->model.regions[CELLS].elements;
  const Basis at_nodes = model_basis(&fixture->model, lobatto_rule(cells->degree + 1));
  const int count = dofs_per_element(cells);
  double *values;
  OK(PetscMalloc1((size_t)cells->count * count, &values));
  for (int32_t i = 0; i < cells->count * count; i++)
    values[i] = expression_value(fixture->problem.exact, map_element_point(cells, &at_nodes, i / count, i % count).x);
  return values;
}

static void take_exact(const Fixture *fixture, GhostedVector *u) {
  double *values = interpolate_exact(fixture);
  OK(transfer_to_dofs(&fixture->model, values, u));
  OK(update_ghosts(u));
  OK(PetscFree(values));
}

/* The flux jumps by 2 k y at x = 1/2, where the cells on the left are the smaller ones. */
TEST(the_estimate_measures_a_kink) {
  for (int dim = 2; dim <= 3; dim++) {
    Fixture fixture;
    fixture_create(
        &fixture,
        "{mesh: {box: {cells: [2, 2%s]}, refine_where: {where: x < 0.4}}, materials: {default: {conductivity: 3}},"
        " boundaries: {default: {value: 0}}, exact: y*abs(x - 0.5)}",
        dim == 3 ? ", 2" : "");
    GhostedVector u;
    double errors[64];
    take_exact(&fixture, &u);
    OK(estimate_errors(&fixture.model, u.values, errors));
    for (int32_t c = 0; c < fixture.mesh.cell_count; c++) {
      const double *lower = shape_nodes(&fixture.model.regions[CELLS].elements, c), size = lower[3] - lower[0];
      const double integral = 36 * (pow(lower[1] + size, 3) - pow(lower[1], 3)) / 3 * pow(size, dim - 2);
      const double expected = lower[0] == 0 ? 0 : size / (3 * 2) * integral / 2;
      assert_below(fabs(errors[c] * errors[c] - expected), 1e-14);
    }
    OK(vector_destroy(&u));
    fixture_destroy(&fixture);
  }
}

/* Replaces the fixture's mesh and model, and returns how many cells of all ranks are parents of old ones. */
static int adapt_fixture(Fixture *fixture, const uint8_t *marks, GhostedVector *u) {
  Mesh adapted;
  int32_t *origins;
  double *values;
  int coarsened = 0;
  OK(mesh_adapt(&fixture->mesh, marks, &adapted, &origins));
  for (int32_t c = 0; c < adapted.cell_count; c++)
    coarsened += adapted.cells[c].level < fixture->mesh.cells[origins[c]].level;
  OK(transfer_to_cells(&fixture->model, u->values, &adapted, origins, &values));
  OK(mesh_repartition(&adapted, fixture->model.dofs.per_cell, &values));
  OK(vector_destroy(u));
  OK(model_destroy(&fixture->model));
  OK(mesh_destroy(&fixture->mesh));
  fixture->mesh = adapted;
  OK(model_create(&fixture->domain, &fixture->mesh, (Hardware){.device = test_device}, &fixture->model));
  OK(transfer_to_dofs(&fixture->model, values, u));
  OK(update_ghosts(u));
  OK(PetscFree(values));
  OK(PetscFree(origins));
  MPI_Allreduce(MPI_IN_PLACE, &coarsened, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD);
  return coarsened;
}

/* The errors follow a point that moves on, so cells behind it are coarsened again. */
TEST(solutions_follow_the_mesh) {
  int ranks;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  for (int trial = 0; trial < 6; trial++) {
    const int dim = 2 + trial % 2, degree = 1 + trial / 2;
    Fixture fixture;
    fixture_create(&fixture,
                   "{degree: %d, mesh: {box: {cells: [4, 2%s]}}, adapt: {}, exact: ((x + 1)*(2 - y)*(z - 1.5)/4)^%d}",
                   degree, dim == 3 ? ", 2" : "", degree);
    GhostedVector u, expected;
    int coarsened = 0;
    take_exact(&fixture, &u);
    for (int cycle = 0; cycle < 7; cycle++) {
      const Mesh *mesh = &fixture.mesh;
      double *errors;
      uint8_t *marks;
      int64_t refined;
      OK(PetscMalloc2(mesh->cell_count, &errors, mesh->cell_count, &marks));
      for (int32_t c = 0; c < mesh->cell_count; c++) {
        const double *lower = shape_nodes(&fixture.model.regions[CELLS].elements, c);
        errors[c] = exp(-30 * (fabs(lower[0] - (cycle < 3 ? 0.25 : 0.75)) + fabs(lower[1] - 0.5) + lower[2]));
        assert_true(mesh->cells[c].level >= mesh->cells[c].initial_level);
      }
      OK(mark_by_error(&fixture.model, errors, marks, &refined));
      assert_true(refined >= 1 && refined <= mesh->global_cell_count / 4);
      coarsened += adapt_fixture(&fixture, marks, &u);
      assert_below(fabs(mesh->cell_count - (double)mesh->global_cell_count / ranks), 1 << dim);
      take_exact(&fixture, &expected);
      assert_below(relative_difference(&u, &expected), 1e-13);
      OK(vector_destroy(&expected));
      OK(PetscFree2(errors, marks));
    }
    assert_true(coarsened > 0);
    OK(vector_destroy(&u));
    fixture_destroy(&fixture);
  }
}

int run_hanging_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(polynomials_are_reproduced), cmocka_unit_test(curved_meshes_have_no_gaps),
      cmocka_unit_test(the_estimate_measures_a_kink), cmocka_unit_test(solutions_follow_the_mesh)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
