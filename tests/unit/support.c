#include "tests/unit/support.h"
#include "ghost/algebra.h"
#include "operator/reference.h"
#include "physics/catalog.h"
#include "study/meshed_problem.h"

Device test_device;
Structure test_structure;

void fixture_create(Fixture *fixture, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fixture->text, sizeof fixture->text, format, arguments);
  va_end(arguments);
  Problem *problem = &fixture->problem;
  OK(problem_parse(all_equations(), "test", fixture->text, strlen(fixture->text), (Overrides){0}, problem));
  if (problem->operator_settings.structure != STRUCTURE_NONE) problem->operator_settings.structure = test_structure;
  /* Multigrid's coarse levels run the kernels of every degree on shapes of any degree. */
  problem->mesh.transform.degree = problem->mesh.asked_shape_degree;
  OK(domain_create(problem, ANY_BASE_LEVEL, &fixture->domain));
  OK(initial_mesh_create(&fixture->domain, test_device, &fixture->mesh));
  OK(model_create(&fixture->domain, &fixture->mesh, (Hardware){.device = test_device}, &fixture->model));
}

void fixture_rebuild_operator(Fixture *fixture, OperatorSettings settings) {
  Model *model = &fixture->model;
  OK(operator_destroy(model->op));
  OK(operator_create(&model->layout, settings, REGION_COUNT, model->regions, model->constrained, &model->op));
}

void fixture_destroy(Fixture *fixture) {
  OK(model_destroy(&fixture->model));
  OK(mesh_destroy(&fixture->mesh));
  OK(domain_destroy(&fixture->domain));
  OK(problem_destroy(&fixture->problem));
}

double relative_difference(const GhostedVector *actual, const GhostedVector *expected) {
  GhostedVector difference;
  double error, size;
  OK(vector_create(expected->layout, &difference));
  OK(vector_copy(actual, &difference));
  OK(vector_combine((Combination){.a = 1, .x = &difference, .b = -1, .y = expected}, &difference));
  OK(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &difference, NULL, &error));
  OK(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, expected, NULL, &size));
  OK(vector_destroy(&difference));
  assert_true(size > 0);
  return error / size;
}

static double error_of(const Fixture *fixture, bool diagonal) {
  const Model *model = &fixture->model;
  const ReferenceOperator reference = {fixture->problem.operator_settings.quadrature, REGION_COUNT, model->regions,
                                       model->constrained};
  GhostedVector src, dst, host_src, expected;
  OK(vector_create(&model->layout, &src));
  OK(vector_create(&model->layout, &dst));
  OK(vector_create(&model->host_layout, &host_src));
  OK(vector_create(&model->host_layout, &expected));
  OK(vector_randomize(&src, 7));
  OK(vector_copy(&src, &host_src));
  OK(vector_combine((Combination){.shift = NAN}, &dst)); /* every entry must be written */
  OK(diagonal ? operator_diagonal(model->op, &dst) : operator_apply(model->op, &src, &dst));
  OK(diagonal ? reference_diagonal(&reference, &expected) : reference_apply(&reference, &host_src, &expected));
  const double error = relative_difference(&dst, &expected);
  GhostedVector *vectors[] = {&src, &dst, &host_src, &expected};
  for (int v = 0; v < 4; v++) OK(vector_destroy(vectors[v]));
  return error;
}

double apply_error(const Fixture *fixture) { return error_of(fixture, false); }
double diagonal_error(const Fixture *fixture) { return error_of(fixture, true); }

double fp32_error(const Fixture *fixture) {
  const Model *model = &fixture->model;
  GhostLayout layout;
  GhostedVector src, dst, narrow_src, narrow_dst, expected;
  Operator *op;
  OK(ghost_layout_create(PETSC_COMM_WORLD, model->hardware, FP32, model->layout.pattern, &layout));
  OK(operator_create(&layout, fixture->problem.operator_settings, REGION_COUNT, model->regions, model->constrained,
                     &op));
  OK(vector_create(&model->layout, &src));
  OK(vector_create(&model->layout, &dst));
  OK(vector_create(&model->host_layout, &expected));
  OK(vector_create(&layout, &narrow_src));
  OK(vector_create(&layout, &narrow_dst));
  OK(vector_randomize(&src, 5));
  OK(operator_apply_free_rows(model->op, &src, &dst));
  OK(vector_copy(&dst, &expected));
  OK(vector_convert(1, &src, &narrow_src));
  OK(operator_apply_free_rows(op, &narrow_src, &narrow_dst));
  OK(vector_convert(1, &narrow_dst, &dst));
  const double error = relative_difference(&dst, &expected);
  GhostedVector *vectors[] = {&src, &dst, &narrow_src, &narrow_dst, &expected};
  for (int v = 0; v < 5; v++) OK(vector_destroy(vectors[v]));
  OK(operator_destroy(op));
  OK(ghost_layout_destroy(&layout));
  return error;
}
