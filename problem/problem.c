#include "problem/problem.h"
#include "problem/schema/keys.h"
#include "problem/schema/normalize.h"
#include "problem/values.h"
#include "problem/yaml/yaml.h"
#include <errno.h>
#include <jansson.h>

static PetscErrorCode read_definitions(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *definitions = value_find(problem->document.root, "define");
  FOR_EACH_ITEM (definition, definitions) {
    const char *text = "", *mistake;
    PetscCall(read_text(definition, &text));
    PetscCall(compiler_define(problem->compiler, definition->key, text, &mistake));
    if (mistake) RefuseValue(definition, ": %s, in \"%.80s\"", mistake, text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_discretization(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *root = problem->document.root;
  int choice;
  PetscCall(read_choice(value_find(root, "equation"), equation_choices, &choice));
  problem->law = choice ? ELASTIC : CONDUCTS_EVENLY;
  PetscCall(read_integer(problem->compiler, value_find(root, "degree"), 1, MAX_DEGREE, &problem->degree));
  PetscCall(read_choice(value_find(root, "quadrature"), quadrature_choices, &choice));
  problem->operator_settings.quadrature = (Quadrature)choice;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_timing(Problem *problem) {
  PetscFunctionBeginUser;
  static const double MOST_STEPS = 1e9, SHORTEST_STEP = 1e-60, LATEST_END = 1e60;
  Timing *time = &problem->time;
  Value *end, *step;
  if (!time->origin) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_elasticity(problem))
    RefuseValue(time->origin, " %s", "cannot stand with elasticity: only diffusion is solved in time");
  if (value_find(problem->document.root, "adapt"))
    RefuseValue(time->origin, " %s", "cannot stand with adapt; refine with mesh.refine_where instead");
  PetscCall(require_key(time->origin, "end", &end));
  PetscCall(require_key(time->origin, "step", &step));
  PetscCall(read_positive(problem->compiler, end, &time->end));
  PetscCall(read_positive(problem->compiler, step, &time->step));
  if (first_time(problem) < SHORTEST_STEP || fmax(time->end, time->step) > LATEST_END)
    RefuseValue(time->origin, ": end and step must lie within the limits of %g and %g; choose other units",
                SHORTEST_STEP, LATEST_END);
  if (time->end / time->step > MOST_STEPS)
    RefuseValue(step, " makes %.3g steps, more than the limit of %g", time->end / time->step, MOST_STEPS);
  time->initial_origin = value_find(time->origin, "initial");
  PetscCall(read_timed_expression(problem->compiler, time->initial_origin, &time->initial));
  PetscCall(read_integer(problem->compiler, value_find(time->origin, "checkpoint_every"), 1, INT_MAX,
                         &time->checkpoint_every));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_plane(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *root = problem->document.root, *plane = value_find(root, "plane");
  const bool is_needed = is_elasticity(problem) && problem->dim == 2;
  int choice = 0;
  if (plane && !is_needed) RefuseValue(plane, " %s", "is for elasticity in 2D only");
  if (!plane && is_needed)
    RefuseValue(value_find(root, "equation"), ": %s",
                "elasticity in 2D needs \"plane: stress\" (a thin plate) or \"plane: strain\" (a long body)");
  if (plane) PetscCall(read_choice(plane, plane_choices, &choice));
  if (choice == 1) problem->law = ELASTIC_IN_PLANE_STRESS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_exact(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *exact = problem->exact_origin = value_find(problem->document.root, "exact");
  if (!exact) PetscFunctionReturn(PETSC_SUCCESS);
  if (!is_elasticity(problem)) PetscFunctionReturn(read_timed_expression(problem->compiler, exact, problem->exact));
  PetscCall(require_list(exact, problem->dim, "components"));
  Expression *component = problem->exact;
  FOR_EACH_ITEM (item, exact) PetscCall(read_expression(problem->compiler, item, component++));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_solver(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *solver = value_find(problem->document.root, "solver"), *tolerance = value_find(solver, "tolerance");
  int choice;
  PetscCall(read_positive(problem->compiler, tolerance, &problem->solver.tolerance));
  if (problem->solver.tolerance >= 1) RefuseValue(tolerance, " must be below 1, not %g", problem->solver.tolerance);
  PetscCall(read_integer(problem->compiler, value_find(solver, "max_iterations"), 1, INT_MAX,
                         &problem->solver.max_iterations));
  PetscCall(read_choice(value_find(solver, "preconditioner"), preconditioner_choices, &choice));
  problem->solver.preconditioner = (PreconditionerType)choice;
  problem->device_origin = value_find(solver, "device");
  PetscCall(read_choice(problem->device_origin, device_choices, &choice));
  problem->device = (DeviceChoice)choice;
  PetscCall(read_choice(value_find(solver, "scatter"), scatter_choices, &choice));
  problem->operator_settings.atomic = choice == 1;
  PetscCall(read_choice(value_find(solver, "kernel"), kernel_choices, &choice));
  problem->operator_settings.structure = choice == 1 ? STRUCTURE_NONE : STRUCTURE_LARGE;
  problem->exchange_origin = value_find(solver, "exchange");
  PetscCall(read_choice(problem->exchange_origin, exchange_choices, &choice));
  problem->exchange = (ExchangeChoice)choice;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_adaptation(Problem *problem) {
  PetscFunctionBeginUser;
  enum { MAX_CYCLES = 1000 };
  Value *adapt = value_find(problem->document.root, "adapt"), *max_dofs = value_find(adapt, "max_dofs"), *cycles;
  problem->adapt = (Adaptation){adapt, 1, INFINITY};
  if (!adapt) PetscFunctionReturn(PETSC_SUCCESS);
  if (max_dofs) PetscCall(read_positive(problem->compiler, max_dofs, &problem->adapt.max_dofs));
  PetscCall(key_or_default(&problem->document, adapt, "cycles", max_dofs ? "100" : "10", &cycles));
  PetscCall(read_integer(problem->compiler, cycles, 1, MAX_CYCLES, &problem->adapt.cycles));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The file's name, with .out for its extension. */
static PetscErrorCode add_default_directory(Problem *problem, Value *output) {
  PetscFunctionBeginUser;
  const char *slash = strrchr(problem->path, '/'), *name = slash ? slash + 1 : problem->path, *dot = strrchr(name, '.');
  const size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
  char *text;
  Value *directory;
  PetscCall(document_allocate(&problem->document, length + sizeof ".out", &text));
  snprintf(text, length + sizeof ".out", "%.*s.out", (int)length, name);
  PetscCall(value_create(&problem->document, VALUE_SCALAR, output, &directory));
  directory->text = text;
  value_append(output, "directory", directory);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_output(Problem *problem) {
  PetscFunctionBeginUser;
  Value *output = value_find(problem->document.root, "output");
  if (!value_find(output, "directory")) PetscCall(add_default_directory(problem, output));
  problem->directory = value_find(output, "directory");
  const char *text;
  PetscCall(read_text(problem->directory, &text));
  PetscCall(read_boolean(value_find(output, "field"), &problem->write_field));
  Value *every = value_find(output, "every");
  if (problem->time.origin) PetscCall(key_or_default(&problem->document, output, "every", "10", &every));
  if (every) PetscCall(read_integer(problem->compiler, every, 1, INT_MAX, &problem->field_every));

  const Value *probes = value_find(output, "probes");
  if (probes) PetscCall(document_allocate(&problem->document, (size_t)probes->count * sizeof(Probe), &problem->probes));
  FOR_EACH_ITEM (item, probes) {
    Probe *probe = &problem->probes[problem->probe_count++];
    probe->origin = item;
    PetscCall(read_point(problem->compiler, item, problem->dim, probe->point));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_utf8(const char *text) {
  json_t *copy = json_string(text ? text : "");
  const bool is_valid = copy;
  json_decref(copy);
  return is_valid;
}

/* The results hold only UTF-8, but options and paths may be any bytes. */
static void look_for_other_encodings(const Value *value, char message[MESSAGE_BYTES]) {
  if (!is_utf8(value->key) || !is_utf8(value->text))
    snprintf(message, MESSAGE_BYTES, "%s: \"%.300s\" is not UTF-8 text; rename it", value_label(value).text,
             is_utf8(value->key) ? value->text : value->key);
  FOR_EACH_ITEM (item, value) look_for_other_encodings(item, message);
}

PetscErrorCode problem_parse(const char *path, const char *text, size_t length, Overrides overrides, Problem *problem) {
  PetscFunctionBeginUser;
  *problem = (Problem){.path = path};
  PetscCall(yaml_read(&problem->document, path, true, text, length, &problem->document.root));
  for (int i = 0; i < overrides.count; i++) PetscCall(schema_override(&problem->document, overrides.assignments[i]));
  PetscCall(schema_normalize(&problem->document));
  PetscCall(compiler_create(&problem->compiler));
  problem->time.origin = value_find(problem->document.root, "time");
  if (problem->time.origin) compiler_allow_time(problem->compiler);
  PetscCall(read_definitions(problem));
  PetscCall(read_discretization(problem));
  PetscCall(read_timing(problem));
  PetscCall(read_mesh(problem));
  PetscCall(read_plane(problem));
  PetscCall(read_materials(problem));
  PetscCall(read_boundaries(problem));
  PetscCall(read_exact(problem));
  PetscCall(read_solver(problem));
  PetscCall(read_adaptation(problem));
  PetscCall(read_output(problem));
  char message[MESSAGE_BYTES] = "";
  look_for_other_encodings(problem->document.root, message);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  compiler_set_time(problem->compiler, first_time(problem));
  if (!problem->time.origin && compiler_saw_time(problem->compiler))
    warn("%s: an expression uses t, which is 0 in a steady problem", path);
  if (problem->dim == 2 && compiler_saw_z(problem->compiler)) warn("%s: an expression uses z, which is 0 in 2D", path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Returns the length, or minus the error number. */
static long read_file(const char *path, char *text, size_t capacity) {
  FILE *file = fopen(path, "rb");
  if (!file) return -errno;
  const size_t length = fread(text, 1, capacity, file);
  const long result = ferror(file) ? -errno : (long)length;
  fclose(file);
  return result;
}

PetscErrorCode problem_load(const char *path, Overrides overrides, Problem *problem) {
  PetscFunctionBeginUser;
  static char text[MAX_FILE_BYTES + 2];
  long length = is_first_rank() ? read_file(path, text, MAX_FILE_BYTES + 1) : 0;
  PetscCallMPI(MPI_Bcast(&length, 1, MPI_LONG, 0, PETSC_COMM_WORLD));
  if (length < 0) Refuse("%s: cannot read the problem file: %s", path, strerror((int)-length));
  if (length > MAX_FILE_BYTES) Refuse("%s: the problem file is larger than the limit of 1 MiB", path);
  PetscCallMPI(MPI_Bcast(text, (int)length, MPI_CHAR, 0, PETSC_COMM_WORLD));
  text[length] = '\0';
  PetscCall(problem_parse(path, text, (size_t)length, overrides, problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode problem_destroy(Problem *problem) {
  PetscFunctionBeginUser;
  PetscCall(coarse_mesh_destroy(&problem->coarse));
  PetscCall(compiler_destroy(problem->compiler));
  PetscCall(document_destroy(&problem->document));
  PetscFunctionReturn(PETSC_SUCCESS);
}
