/* The check command, which is light enough for a login node. A small mesh gets every check of a solve's set-up. A large
 * one gets those checks whose result is the same on a less refined mesh. */
#include "app/commands.h"
#include "model/doubts/doubts.h"
#include "model/joints/find.h"
#include "model/joints/results.h"
#include "model/measure/json.h"
#include "model/mesh/initial_mesh.h"
#include "model/mesh/report.h"
#include "model/setup.h"
#include "operator/kernels/args.h"
#include "physics/catalog.h"
#include "problem/cases.h"
#include "problem/warnings.h"
#include "study/coupled/follower.h"
#include "study/loading/loading.h"
#include "study/memory_limits.h"
#include "study/meshed_problem.h"
#include "study/results/lines.h"
#include "study/steady/steady_solve.h"
#include "study/summary.h"
#include "study/transient/checks/initial_heat.h"
#include "study/transient/checks/time_resolution.h"
#include "study/transient/initial_state.h"

static const double SMALL_MESH_NODES = 1e6;

static void leave_out(json_t *left_out, const char *what) { json_array_append_new(left_out, json_string(what)); }

static PetscErrorCode check_transient_data(Model *model, bool is_final) {
  PetscFunctionBeginUser;
  PetscCall(warn_of_unresolved_times(model));
  if (!is_final || model->problem->time.starts_steady) PetscFunctionReturn(PETSC_SUCCESS);
  GhostedVector state;
  Interval range;
  PetscCall(initial_state_create(model, &state));
  PetscCall(check_initial_heat(model, &state, &range));
  if (model->problem->is_nonlinear) PetscCall(set_model_state(model, &state));
  if (model->problem->is_nonlinear) PetscCall(model_require_sound_state(model));
  PetscCall(vector_destroy(&state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_on_mesh(const Domain *domain, const Mesh *mesh, bool is_final, json_t *left_out,
                                    json_t *contacts) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  const bool same_shape = is_final || !problem->mesh.transform.has_map;
  const bool same_selection = is_final || !(any_where(&problem->materials) || any_where(&problem->boundaries));
  Model model;
  Probes probes = {0};
  SteadySolve steady = {0};
  Follower follower = {0};
  if (!same_shape) {
    leave_out(left_out, "tangled cells, probes, what where selects, and the data at the points");
    PetscFunctionReturn(warn_of_defaults(problem, NULL));
  }
  PetscCall(model_number(domain, mesh, (Hardware){.device = ON_HOST}, &model));
  PetscCall(model_build_geometry(&model));
  PetscCall(probes_locate(&model, &probes));
  PetscCall(require_lines_in_mesh(&model));
  if (same_selection) {
    PetscCall(model_build_equations(&model));
    if (is_final) PetscCall(warn_of_model(&model, !problem->adapt.origin));
    if (problem->mesh.file.facts.has_unconnected_contact) PetscCall(find_joints(&model, true));
    if (model.contacts.exists) describe_contacts(&model, contacts);
    if (problem->follower) PetscCall(follower_create(&model, &follower));
    PetscCall(follower_destroy(&follower));
    if (problem->time.origin) PetscCall(check_transient_data(&model, is_final));
    if (problem->loading.origin)
      PetscCall(require_fit_for_loading(physics_of(problem->equation), &model));
    else if (cpu_runs_kernels() && !finds_only_modes(&problem->modes) &&
             !(problem->time.origin && problem->is_nonlinear))
      PetscCall(steady_solve_create(physics_of(problem->equation), &model, false, &steady));
  }
  PetscCall(warn_of_defaults(problem, same_selection ? &model : NULL));
  if (!is_final)
    leave_out(left_out, same_selection ? "the data at the fine mesh's own points"
                                       : "what where selects, and the data at the points");
  PetscCall(steady_solve_destroy(&steady));
  PetscCall(probes_destroy(&probes));
  PetscCall(model_destroy(&model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_data(const Domain *domain, double cells, json_t *left_out, json_t *contacts) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  const double per_cell = node_count(problem->mesh.type, PetscMax(problem->degree, problem->mesh.transform.degree));
  const double nodes = uniform_cell_count(&problem->mesh) * per_cell;
  const bool is_final = cells * per_cell <= SMALL_MESH_NODES;
  int refinements = problem->mesh.refinements;
  while (refinements >= 0 &&
         ldexp(nodes, problem->mesh.dim * (refinements - problem->mesh.refinements)) > SMALL_MESH_NODES)
    refinements--;
  if (refinements < 0) {
    leave_out(left_out,
              "all that needs the cells: tangled cells, probes, what where selects, and the data at the points");
    PetscFunctionReturn(warn_of_defaults(problem, NULL));
  }
  Mesh mesh;
  PetscCall(is_final ? initial_mesh_create(domain, ON_HOST, &mesh)
                     : mesh_create(PETSC_COMM_WORLD, domain->coarse, refinements, &mesh));
  hold_warnings(); /* a refusal of the same data would stand alone */
  PetscCall(check_on_mesh(domain, &mesh, is_final, left_out, contacts));
  release_warnings();
  PetscCall(mesh_destroy(&mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* *described is a new object. */
static PetscErrorCode check_problem(Problem *problem, int ranks, json_t **described) {
  PetscFunctionBeginUser;
  Domain domain;
  Forecast on_cpu, on_gpu;
  if (ranks == 0) PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(problem_interpret(all_equations(), problem));
  double cells = uniform_cell_count(&problem->mesh);
  bool is_exact;
  PetscCall(forecast_run(problem, cells, ranks, ON_HOST, &on_cpu));
  PetscCall(require_indices(problem, &on_cpu));
  PetscCall(domain_create(problem, ANY_BASE_LEVEL, &domain));
  PetscCall(count_initial_cells(&domain, &cells, &is_exact));
  json_t *left_out = json_array();
  if (isnan(cells)) {
    leave_out(left_out, "the cells that refine_where adds");
    cells = on_cpu.cells;
  }
  PetscCall(forecast_run(problem, cells, ranks, ON_HOST, &on_cpu));
  PetscCall(forecast_run(problem, cells, ranks, ON_GPU, &on_gpu));
  on_cpu.host_bytes = fmax(on_cpu.host_bytes, on_cpu.import_bytes);
  on_gpu.host_bytes = fmax(on_gpu.host_bytes, on_gpu.import_bytes);
  PetscCall(require_indices(problem, &on_cpu));
  if (problem->adapt.origin) leave_out(left_out, "the meshes that adapt will make; it stops before the memory is full");
  json_t *contacts = json_object();
  PetscCall(check_data(&domain, on_cpu.cells, left_out, contacts));
  if (problem->joints.count > 0 && json_object_size(contacts) == 0)
    leave_out(left_out, "the faces that the joints find");
  PetscCall(warn_of_domain(&domain));
  if (has_steps(problem)) leave_out(left_out, "whether the data stay valid after the first step");
  if (problem->loading.origin) leave_out(left_out, "whether the body bears its loads");
  if (problem->is_nonlinear || problem->follower)
    leave_out(left_out, "whether the data stay valid at the temperatures that the solve reaches");
  if (problem->time.starts_steady) leave_out(left_out, "the steady state at the start");
  if (problem->tables.count > 0) leave_out(left_out, "whether the run stays within the tables");
  if (problem->exact_origin) leave_out(left_out, "the values of exact");
  leave_out(left_out, "the GPU, the memory and the output directory of the machine that will solve it");

  say("%s: no mistakes found", problem->path);
  say("Mesh: %s%s cells in %dD, degree %d, %s%s DoFs, %d connected %s", is_exact ? "" : "about ",
      count_phrase(on_cpu.cells).text, problem->mesh.dim, problem->degree,
      problem->mesh.box.removed || problem->mesh.local_count ? "about " : "", count_phrase(on_cpu.dofs).text,
      domain.uncut->body_count, domain.uncut->body_count == 1 ? "body" : "bodies");
  say_lowered_shape(problem);
  json_t *file = problem->mesh.file_origin ? describe_mesh_file(problem) : NULL,
         *groups = describe_groups(domain.uncut);
  const json_t *cad = problem->mesh.file.cad;
  if (cad && problem->mesh.transform.scale != 1) say("  with mesh.scale, the solids and faces are:");
  say_cad_entities("  ", cad, problem->mesh.transform.scale);
  say_groups("  ", domain.uncut, cad);
  say_contacts(contacts);
  say("Memory for each of %d rank(s):", ranks);
  if (problem->hardware.device != DEVICE_CPU)
    say("  on a GPU    host_bytes %s, device_bytes %s", bytes_phrase(on_gpu.host_bytes).text,
        bytes_phrase(on_gpu.device_bytes).text);
  if (problem->hardware.device != DEVICE_CUDA) say("  on the CPU  host_bytes %s", bytes_phrase(on_cpu.host_bytes).text);
  for (size_t i = 0; i < json_array_size(left_out); i++)
    say("Not checked: %s", json_string_value(json_array_get(left_out, i)));

  const Device device = problem->hardware.device == DEVICE_CPU ? ON_HOST : ON_GPU;
  const Forecast *chosen = device == ON_GPU ? &on_gpu : &on_cpu;
  json_t *report =
      json_pack("{ss ss si sI sI si so s{sI sI} s{sI sI} so}", "version", TESSERA_VERSION, "device",
                device_name(device), "ranks", ranks, "cells", (json_int_t)on_cpu.cells, "dofs", (json_int_t)on_cpu.dofs,
                "bodies", domain.uncut->body_count, "groups", groups, "memory", "host_bytes",
                (json_int_t)chosen->host_bytes, "device_bytes", (json_int_t)chosen->device_bytes, "memory_on_cpu",
                "host_bytes", (json_int_t)on_cpu.host_bytes, "device_bytes", (json_int_t)0, "not_checked", left_out);
  if (file) json_object_set_new(report, "file", file);
  if (cad) json_object_set(report, "cad", (json_t *)cad);
  json_object_update_new(report, contacts);
  *described = report;
  PetscCall(domain_destroy(&domain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each case lends its mesh to the next. */
static PetscErrorCode check_cases(const Cases *cases, int ranks, json_t **described) {
  PetscFunctionBeginUser;
  Problem problems[2] = {0};
  json_t *list = json_array();
  for (int c = 0; c < cases->count; c++) {
    Problem *problem = &problems[c % 2], *earlier = &problems[1 - c % 2];
    json_t *report;
    say("%sCase %d of %d: %s", c ? "\n" : "", c + 1, cases->count, cases->list[c].folder);
    PetscCall(load_case_document(all_equations(), cases, c, problem));
    problem->earlier_mesh = &earlier->mesh.file;
    PetscCall(check_problem(problem, ranks, &report));
    PetscCall(problem_destroy(earlier));
    json_object_set_new(report, "folder", json_string(cases->list[c].folder));
    json_array_append_new(list, report);
  }
  for (int k = 0; k < 2; k++) PetscCall(problem_destroy(&problems[k]));
  *described = json_pack("{ss so}", "version", TESSERA_VERSION, "cases", list);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_check(const Arguments *arguments) {
  PetscFunctionBeginUser;
  Problem problem;
  Cases cases;
  json_t *report;
  PetscCall(problem_load_document(all_equations(), arguments->problem_path, arguments->overrides, &problem));
  PetscCall(read_cases(all_equations(), &problem, arguments->overrides, &cases));
  PetscCall(cases.count > 0 ? check_cases(&cases, arguments->ranks, &report)
                            : check_problem(&problem, arguments->ranks, &report));
  json_object_set_new(report, "warnings", list_warnings());
  if (arguments->json) print_json(report);
  json_decref(report);
  PetscCall(problem_destroy(&problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}
