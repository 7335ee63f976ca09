/* Times the bake-off problems. They are problem files like any other, so they get the operator that solve gets. */
#include "app/commands.h"
#include "app/hardware.h"
#include "app/petsc_options.h"
#include "device/memory.h"
#include "ghost/algebra.h"
#include "model/measure/json.h"
#include "model/setup.h"
#include "operator/reference.h"
#include "physics/catalog.h"
#include "solver/petsc_vector.h"
#include "study/memory_limits.h"
#include "study/meshed_problem.h"
#include "study/summary.h"

enum { TIMINGS = 9, CG_TIMINGS = 3, CG_ITERATIONS = 40 };
static const double TIMING_SECONDS = 0.01, REFERENCE_TOLERANCE = 1e-12;

typedef struct {
  Problem problem;
  Domain domain;
  Mesh mesh;
  Model model;
  GhostedVector src, dst;
  LinearSolver solver;
} Case;

static Benchmark benchmark_of(const Arguments *arguments) {
  return arguments->physics->benchmark(arguments->bp, arguments->dim);
}

static int components_in(const Arguments *arguments) {
  return arguments->physics->equation->is_vector ? arguments->dim : 1;
}

/* A box of a few cells, refined, with about `dofs` DoFs. */
static void choose_box(int dim, int degree, double dofs, int cells[3], int *refinements) {
  const double side = fmax(1, (pow(dofs, 1.0 / dim) - 1) / degree);
  *refinements = PetscMin(MAX_REFINEMENT_LEVEL, PetscMax(0, (int)floor(log2(side / 10))));
  for (int d = 0; d < dim; d++) {
    cells[d] = (int)fmin(1000, fmax(1, round(ldexp((pow(dofs, 1.0 / (dim - d)) - 1) / degree, -*refinements))));
    dofs /= ldexp(cells[d], *refinements) * degree + 1;
  }
}

static Label describe_box(const Arguments *arguments, int degree, double dofs) {
  const bool flat = arguments->dim == 2;
  int cells[3] = {0}, refinements;
  choose_box(arguments->dim, degree, dofs, cells, &refinements);
  char depth[16] = "", shape[192] = "";
  if (!flat) snprintf(depth, sizeof depth, ", %d", cells[2]);
  if (arguments->geometry != GEOMETRY_AFFINE)
    snprintf(shape, sizeof shape, ", geometry_degree: %d, transform: [%s]",
             arguments->geometry == GEOMETRY_STORED ? 2 : 1,
             flat ? "x + (x + 2*y)^2/40, y - (x + y)^2/50"
                  : "x + (x + 2*y + z)^2/40, y - (x + y + 2*z)^2/50, z + (2*x - y + z)^2/30");
  Label mesh;
  snprintf(mesh.text, sizeof mesh.text, "{box: {cells: [%d, %d%s]}, refine: %d%s}", cells[0], cells[1], depth,
           refinements, shape);
  return mesh;
}

/* Simplices have one rule, which takes the place of the bake-off problems' extra Gauss point. */
static const char *quadrature_for(const Arguments *arguments) {
  const char *quadrature = benchmark_of(arguments).quadrature;
  for (int k = 0; k < arguments->overrides.count; k++) {
    const char *assignment = arguments->overrides.assignments[k];
    const bool is_simplex = strcasestr(assignment, "elements") &&
                            (strcasestr(assignment, "tetrahedra") || strcasestr(assignment, "triangles"));
    if (is_simplex && strcmp(quadrature, "gauss_extra") == 0) return "gauss";
  }
  return quadrature;
}

/* On the mesh file, or without one on a box of about `dofs` DoFs. */
static PetscErrorCode describe_case(const Arguments *arguments, const char *mesh_path, int degree, double dofs,
                                    Problem *problem) {
  PetscFunctionBeginUser;
  char text[2 * PATH_MAX], mesh[PATH_MAX + 16] = "";
  json_t *file = mesh_path ? json_pack("{ss}", "file", mesh_path) : NULL;
  const size_t length = file ? json_dumpb(file, mesh, sizeof mesh - 1, 0) : 0;
  json_decref(file);
  if (mesh_path && (length == 0 || length >= sizeof mesh)) Refuse("%s", "--mesh: the path is too long, or not UTF-8");
  const Benchmark benchmark = benchmark_of(arguments);
  snprintf(text, sizeof text, "{equation: %s, degree: %d, quadrature: %s, mesh: %s, %s}",
           arguments->physics->equation->name, degree, quadrature_for(arguments),
           mesh_path ? mesh : describe_box(arguments, degree, dofs / components_in(arguments)).text,
           benchmark.settings);
  PetscCall(problem_parse(all_equations(), "bench", text, strlen(text), arguments->overrides, problem));
  if (value_find(problem->document.root, "cases") || value_find(problem->document.root, "sweep"))
    Refuse("%s", "bench takes neither cases nor a sweep");
  problem->solver.preconditioner = PRECONDITIONER_NONE;
  problem->mesh.transform.degree = problem->mesh.asked_shape_degree; /* it times the geometry that was asked for */
  for (int m = 0; m < problem->materials.count && benchmark.is_mass_only; m++) {
    Material *material = &problem->materials.entries[m].material;
    *material = (Material){.properties[REACTION] = material->properties[REACTION]};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode build_case(Case *bench, Hardware hardware) {
  PetscFunctionBeginUser;
  PetscCall(domain_create(&bench->problem, ANY_BASE_LEVEL, &bench->domain));
  PetscCall(initial_mesh_create(&bench->domain, hardware.device, &bench->mesh));
  PetscCall(model_create(&bench->domain, &bench->mesh, hardware, &bench->model));
  PetscCall(vector_create(&bench->model.layout, &bench->src));
  PetscCall(vector_create(&bench->model.layout, &bench->dst));
  PetscCall(vector_randomize(&bench->src, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_case(Case *bench) {
  PetscFunctionBeginUser;
  PetscCall(linear_solver_destroy(&bench->solver));
  PetscCall(vector_destroy(&bench->src));
  PetscCall(vector_destroy(&bench->dst));
  PetscCall(model_destroy(&bench->model));
  PetscCall(mesh_destroy(&bench->mesh));
  PetscCall(domain_destroy(&bench->domain));
  PetscCall(problem_destroy(&bench->problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(Case *bench) { return operator_apply(bench->model.op, &bench->src, &bench->dst); }

static PetscErrorCode compare_with_reference(const Arguments *arguments, int degree, Hardware hardware) {
  PetscFunctionBeginUser;
  Case small = {0};
  PetscCall(describe_case(arguments, NULL, degree,
                          pow((degree < 5 ? 4 : 2) * degree + 1, arguments->dim) * components_in(arguments),
                          &small.problem));
  OperatorSettings *settings = &small.problem.operator_settings;
  if (settings->structure == STRUCTURE_LARGE) settings->structure = STRUCTURE_ALL;
  PetscCall(build_case(&small, hardware));
  const Model *model = &small.model;
  const ReferenceOperator reference = {small.problem.operator_settings.quadrature, REGION_COUNT, model->regions,
                                       model->constrained};
  GhostedVector other, expected;
  double size, error;
  PetscCall(vector_create(&model->host_layout, &other));
  PetscCall(vector_create(&model->host_layout, &expected));
  PetscCall(vector_copy(&small.src, &other));
  PetscCall(reference_apply(&reference, &other, &expected));
  PetscCall(apply(&small));
  PetscCall(vector_copy(&small.dst, &other));
  PetscCall(vector_combine((Combination){.a = 1, .x = &other, .b = -1, .y = &expected}, &other));
  PetscCall(vector_norm(&expected, &size));
  PetscCall(vector_norm(&other, &error));
  PetscCheck(error <= REFERENCE_TOLERANCE * size, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "the kernel of degree %d differs from the reference operator by %.1e", degree, error / size);
  PetscCall(vector_destroy(&other));
  PetscCall(vector_destroy(&expected));
  PetscCall(destroy_case(&small));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy(Case *bench) { return vector_copy(&bench->src, &bench->dst); }

static PetscErrorCode axpy(Case *bench) {
  return vector_combine((Combination){.a = 0.5, .x = &bench->src, .b = 1, .y = &bench->dst}, &bench->dst);
}

static PetscErrorCode dot(Case *bench) {
  double product;
  return vector_reduce(REDUCE_DOT, &bench->src, &bench->dst, &product);
}

static PetscErrorCode iterate(Case *bench) {
  return KSPSolve(bench->solver.ksp, bench->solver.residual, bench->solver.correction);
}

/* Of the slowest rank. */
static PetscErrorCode time_once(Case *bench, PetscErrorCode (*work)(Case *), int repeats, double *seconds) {
  PetscFunctionBeginUser;
  PetscCall(device_synchronize(bench->model.hardware.device));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  const double start = MPI_Wtime();
  for (int i = 0; i < repeats; i++) PetscCall(work(bench));
  PetscCall(device_synchronize(bench->model.hardware.device));
  *seconds = (MPI_Wtime() - start) / repeats;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode median_seconds(Case *bench, PetscErrorCode (*work)(Case *), int count, double *median) {
  PetscFunctionBeginUser;
  double seconds[TIMINGS];
  PetscCall(work(bench));
  PetscCall(time_once(bench, work, 1, median));
  const int repeats = (int)fmin(1000, ceil(TIMING_SECONDS / *median));
  for (int t = 0; t < count; t++) PetscCall(time_once(bench, work, repeats, &seconds[t]));
  PetscCall(PetscSortReal(count, seconds));
  *median = seconds[count / 2];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode time_iteration(Case *bench, double *seconds) {
  PetscFunctionBeginUser;
  LinearSolver *solver = &bench->solver;
  PetscInt iterations;
  SolverSettings settings = bench->problem.solver;
  settings.max_iterations = CG_ITERATIONS;
  const Discretization fine = model_discretization(&bench->model);
  PetscCall(linear_solver_create(&fine, bench->model.op, settings, solver));
  PetscCall(linear_solver_finish_setup(solver));
  PetscCall(KSPSetConvergenceTest(solver->ksp, KSPConvergedSkip, NULL, NULL));
  PetscCall(vector_copy(&bench->src, petsc_vector_inside(solver->residual, &bench->model.layout)));
  PetscCall(petsc_vector_changed(solver->residual));
  PetscCall(median_seconds(bench, iterate, CG_TIMINGS, seconds));
  PetscCall(KSPGetIterationNumber(solver->ksp, &iterations));
  *seconds /= (double)PetscMax(iterations, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *geometry_name(const Arguments *arguments) {
  return arguments->mesh_path ? "file" : geometry_names[arguments->geometry];
}

static PetscErrorCode measure(const Arguments *arguments, Case *bench) {
  PetscFunctionBeginUser;
  const Model *model = &bench->model;
  const double dofs = (double)model_dof_count(model), giga = 1e-9 * dofs;
  double applying, iterating, copying, adding, multiplying, bytes = operator_bytes(model->op);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
  CellCounts counts;
  PetscCall(model_count_cells(model, &counts));
  PetscCall(median_seconds(bench, apply, TIMINGS, &applying));
  PetscCall(median_seconds(bench, copy, TIMINGS, &copying));
  PetscCall(median_seconds(bench, axpy, TIMINGS, &adding));
  PetscCall(median_seconds(bench, dot, TIMINGS, &multiplying));
  PetscCall(time_iteration(bench, &iterating));
  say("%6d %14s %14.3f %11.3f %12.1f", bench->problem.degree, count_phrase(dofs).text, giga / applying,
      giga / iterating, 1e6 * applying);
  const int bp = benchmark_of(arguments).bake_off_problem;
  json_t *line = json_pack(
      "{ss so si sI sI sI ss ss sf sf sf sf sf sf}", "equation", arguments->physics->equation->name, "bp",
      bp ? json_integer(bp) : json_null(), "degree", bench->problem.degree, "dofs", (json_int_t)model_dof_count(model),
      "cells", (json_int_t)bench->mesh.global_cell_count, "hanging_cells", (json_int_t)counts.hanging, "geometry",
      geometry_name(arguments), "device", device_name(model->hardware.device), "apply_gdofs_per_s", giga / applying,
      "cg_gdofs_per_s", giga / iterating, "bytes_per_dof", bytes / dofs + 2 * sizeof(double), "copy_gb_per_s",
      2 * sizeof(double) * giga / copying, "axpy_gb_per_s", 3 * sizeof(double) * giga / adding, "dot_gb_per_s",
      2 * sizeof(double) * giga / multiplying);
  if (arguments->json) print_json(line);
  json_decref(line);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_bench(const Arguments *arguments) {
  PetscFunctionBeginUser;
  Hardware hardware = {.device = ON_HOST};
  for (int i = 0; i < arguments->degree_count; i++) {
    Case bench = {0};
    PetscCall(describe_case(arguments, arguments->mesh_path, arguments->degrees[i], arguments->dofs, &bench.problem));
    if (i == 0) PetscCall(choose_hardware(&bench.problem.hardware, &hardware));
    PetscCall(require_memory(&bench.problem, uniform_cell_count(&bench.problem.mesh), hardware.device));
    if (i == 0)
      say("%s, %s geometry\ndegree           DoFs  apply GDoF/s   CG GDoF/s   apply (us)",
          benchmark_of(arguments).title, geometry_name(arguments));
    PetscCall(compare_with_reference(arguments, arguments->degrees[i], hardware));
    PetscCall(build_case(&bench, hardware));
    PetscCall(measure(arguments, &bench));
    PetscCall(destroy_case(&bench));
  }
  PetscCall(warn_of_unused_options());
  PetscFunctionReturn(PETSC_SUCCESS);
}
