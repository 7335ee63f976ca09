#include "problem/problem.h"
#include "partition/cad/cad_file.h"
#include "problem/entries/entries.h"
#include "problem/entries/foreign_keys.h"
#include "problem/entries/nonlinear.h"
#include "problem/output/derived.h"
#include "problem/schema/normalize.h"
#include "problem/spelling.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include "problem/yaml/yaml.h"
#include <errno.h>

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

/* A name that --set adds in place of a misspelled one changes nothing, so the run solves another problem than meant. */
static PetscErrorCode warn_of_unused_names(Problem *problem) {
  PetscFunctionBeginUser;
  enum { MOST_FROM_THE_FILE = 8 };
  const Value *definitions = value_find(problem->document.root, "define");
  if (!definitions) PetscFunctionReturn(PETSC_SUCCESS);
  const char **used;
  int used_count = 0, from_the_file = 0;
  PetscCall(document_allocate(&problem->document, (size_t)definitions->count * sizeof *used, &used));
  FOR_EACH_ITEM (definition, definitions)
    if (compiler_use_of(problem->compiler, definition->key) == NAME_USED) used[used_count++] = definition->key;
  FOR_EACH_ITEM (definition, definitions) {
    const NameUse use = compiler_use_of(problem->compiler, definition->key);
    const bool is_from_option = definition->line == 0;
    if (use == NAME_USED || (!is_from_option && ++from_the_file > MOST_FROM_THE_FILE)) continue;
    warn(WARNING_UNUSED_NAME, "%s has no effect, as %s it%s; %s", value_label(definition).text,
         use == NAME_UNUSED ? "nothing uses" : "only unused names use",
         suggestion(definition->key, used, used_count).text,
         is_from_option ? "correct the name in --set" : "use it or remove it");
  }
  if (from_the_file > MOST_FROM_THE_FILE)
    warn(WARNING_UNUSED_NAME, "%s has %d more unused name(s)", value_label(definitions).text,
         from_the_file - MOST_FROM_THE_FILE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void warn_of_tables(const Problem *problem) {
  for (int t = 0; t < problem->tables.count; t++) {
    const FileTable *table = &problem->tables.list[t];
    const TableExcursion excursion = compiler_table_excursion(problem->compiler, table->origin->key);
    if (compiler_use_of(problem->compiler, table->origin->key) != NAME_USED)
      warn(WARNING_UNUSED_NAME, "%s has no effect, as nothing uses it; use it or remove it",
           value_label(table->origin).text);
    else if (excursion.excess > 0)
      warn_of_left_table(table, excursion.axis, excursion.at, "");
  }
}

PetscErrorCode problem_read_equation(const Equations *equations, Problem *problem) {
  PetscFunctionBeginUser;
  int choice = 0;
  PetscCall(read_choice(value_find(problem->document.root, "equation"), problem->schema.equation_names, &choice));
  const Equation *whole = problem->whole_equation = equations->list[choice];
  problem->equation = whole->parts[LEADER] ? whole->parts[LEADER] : whole;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_elements(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *root = problem->document.root;
  int choice;
  PetscCall(read_integer(problem->compiler, value_find(root, "degree"), 1, MAX_DEGREE, &problem->degree));
  PetscCall(read_choice(value_find(root, "quadrature"), quadrature_choices, &choice));
  problem->operator_settings.quadrature = (Quadrature)choice;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode require_transient_equation(const Equations *equations, const Equation *equation,
                                                 const Value *time) {
  PetscFunctionBeginUser;
  if (equation->is_solved_in_time) PetscFunctionReturn(PETSC_SUCCESS);
  const char *names[MAX_EQUATIONS];
  int count = 0;
  for (int e = 0; e < equations->count; e++)
    if (equations->list[e]->is_solved_in_time) names[count++] = equations->list[e]->name;
  RefuseValue(time, " cannot stand with %s: only %s is solved in time", equation->name, listing("", names, count).text);
}

static PetscErrorCode read_exact(Problem *problem) {
  PetscFunctionBeginUser;
  const Value *exact = problem->exact_origin = value_find(problem->document.root, "exact");
  if (!exact) PetscFunctionReturn(PETSC_SUCCESS);
  if (!problem->equation->is_vector)
    PetscFunctionReturn(read_timed_expression(problem->compiler, exact, problem->exact));
  PetscCall(require_list(exact, problem->mesh.dim, "components"));
  Expression *component = problem->exact;
  FOR_EACH_ITEM (item, exact)
    PetscCall(
        (problem->loading.origin ? read_timed_expression : read_expression)(problem->compiler, item, component++));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_equation_keys(ProblemReader *reader, Problem *problem) {
  PetscFunctionBeginUser;
  const Equation *equation = problem->equation;
  reader->is_vector = equation->is_vector;
  problem->components = equation->is_vector ? reader->dim : 1;
  PetscCall(equation->read_settings(reader));
  problem->mesh.transform.is_axisymmetric = reader->is_axisymmetric;
  PetscCall(read_materials(reader, equation, &problem->materials));
  PetscCall(read_boundaries(reader, equation, &problem->boundaries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_follower(ProblemReader reader, Problem *leader) {
  PetscFunctionBeginUser;
  const Value *unfit = leader->adapt.origin ? leader->adapt.origin : leader->exact_origin;
  if (unfit) RefuseValue(unfit, " cannot stand with %s", leader->whole_equation->name);
  Problem *follower;
  PetscCall(document_allocate(reader.document, sizeof *follower, &follower));
  *follower = *leader;
  follower->equation = leader->whole_equation->parts[FOLLOWER];
  follower->time = (TimeSettings){0};
  follower->is_nonlinear = false;
  reader.capacity_weight = 0;
  PetscCall(read_equation_keys(&reader, follower));
  leader->follower = follower;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In an order in which each section finds what it depends on. */
static PetscErrorCode read_sections(const Equations *equations, Problem *problem) {
  PetscFunctionBeginUser;
  const Value *root = problem->document.root, *time = value_find(root, "time");
  if (time) compiler_allow_time(problem->compiler);
  ProblemReader reader = {problem->path, &problem->document, problem->compiler, .earlier_mesh = problem->earlier_mesh,
                          .is_transient = time};
  PetscCall(problem_read_equation(equations, problem));
  const Equation *equation = problem->equation, *follower = problem->whole_equation->parts[FOLLOWER];
  reader.is_coupled = follower;
  if (equation->is_solved_nonlinear) compiler_allow_field(problem->compiler, "T");
  PetscCall(find_load_steps(&reader, problem->whole_equation, &problem->loading));
  PetscCall(read_tables(&reader, &problem->tables));
  PetscCall(define_tables(&problem->tables, problem->compiler));
  PetscCall(read_definitions(problem));
  PetscCall(read_elements(problem));
  PetscCall(read_output_directory(&problem->document, problem->path, &problem->output.directory));
  reader.mesh_directory = problem->mesh_directory ? problem->mesh_directory : problem->output.directory->text;
  reader.degree = problem->degree;
  reader.is_vector = equation->is_vector || (follower && follower->is_vector); /* the shapes must suit both */
  if (time) PetscCall(require_transient_equation(equations, equation, time));
  PetscCall(read_time(&reader, &problem->time));
  PetscCall(read_load_steps(&reader, &problem->loading));
  if (problem->loading.origin) {
    reader.loading = &problem->loading;
    problem->time.grid = (TimeGrid){.end = problem->loading.end, .step = problem->loading.end / problem->loading.count};
  }
  if (time) reader.capacity_weight = bdf_regular_weight(problem->time.grid);
  PetscCall(read_mesh(&reader, &problem->mesh));

  reader.dim = problem->mesh.dim;
  PetscCall(refuse_foreign_keys(root, equations, problem->whole_equation));
  PetscCall(read_equation_keys(&reader, problem));
  PetscCall(read_joints(&reader, &problem->joints));
  if (problem->joints.count == 0) warn_of_loose_parts(&problem->mesh.file, equation);
  warn_of_mesh_file(&problem->mesh.file, reader.is_axisymmetric);
  PetscCall(read_exact(problem));

  problem->data_range = range_of_data(&problem->mesh, &problem->time, &problem->boundaries);
  problem->is_nonlinear =
      note_nonlinear_terms(&problem->mesh, problem->data_range, &problem->materials, &problem->boundaries);
  PetscCall(read_solver(&reader, &problem->solver, &problem->operator_settings, &problem->hardware));
  PetscCall(read_adapt(&reader, &problem->adapt));
  PetscCall(read_modes(&reader, problem->is_nonlinear, &problem->modes));
  PetscCall(read_output(&reader, problem->mesh.type.is_simplex, &problem->output));
  PetscCall(require_times_on_steps(&problem->time, &problem->output));
  if (follower) PetscCall(read_follower(reader, problem));
  compiler_set_typical_field(problem->compiler, (problem->data_range.low + problem->data_range.high) / 2);
  PetscCall(check_derived(&reader, problem->whole_equation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode parse_document(const Equations *equations, const char *path, const char *text, size_t length,
                                     Overrides overrides, Problem *problem) {
  PetscFunctionBeginUser;
  *problem = (Problem){.path = path};
  schema_create(equations, &problem->schema);
  PetscCall(yaml_read(&problem->document, path, true, text, length, &problem->document.root));
  for (int i = 0; i < overrides.count; i++)
    PetscCall(schema_override(&problem->schema, &problem->document, overrides.assignments[i]));
  PetscCall(schema_normalize(&problem->schema, &problem->document));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode problem_read_device(const Problem *problem, DeviceChoice *device) {
  PetscFunctionBeginUser;
  int choice = 0;
  PetscCall(read_choice(value_find(value_find(problem->document.root, "solver"), "device"), device_choices, &choice));
  *device = (DeviceChoice)choice;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode problem_interpret(const Equations *equations, Problem *problem) {
  PetscFunctionBeginUser;
  const char *path = problem->path;
  PetscCall(compiler_create(&problem->compiler));
  PetscCall(read_sections(equations, problem));
  PetscCall(require_utf8(problem->document.root));
  PetscCall(warn_of_unused_names(problem));
  warn_of_tables(problem);
  if (!has_steps(problem) && compiler_saw_time(problem->compiler))
    warn(WARNING_ZERO_VARIABLE, "%s: an expression uses t, which is 0 in a steady problem", path);
  if (problem->mesh.dim == 2 && compiler_saw_z(problem->compiler))
    warn(WARNING_ZERO_VARIABLE, "%s: an expression uses z, which is 0 in 2D", path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode problem_parse(const Equations *equations, const char *path, const char *text, size_t length,
                             Overrides overrides, Problem *problem) {
  PetscFunctionBeginUser;
  PetscCall(parse_document(equations, path, text, length, overrides, problem));
  PetscCall(problem_interpret(equations, problem));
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

PetscErrorCode problem_load_document(const Equations *equations, const char *path, Overrides overrides,
                                     Problem *problem) {
  PetscFunctionBeginUser;
  static char text[MAX_FILE_BYTES + 2];
  long length = is_first_rank() ? read_file(path, text, MAX_FILE_BYTES + 1) : 0;
  PetscCallMPI(MPI_Bcast(&length, 1, MPI_LONG, 0, PETSC_COMM_WORLD));
  if (length < 0) Refuse("%s: cannot read the problem file: %s", path, strerror((int)-length));
  Phrase hint = {""};
  if (cad_format(path)) hint = (Phrase){"; for a CAD file, tessera init writes a problem file"};
  if (length > MAX_FILE_BYTES) Refuse("%s: the problem file is larger than the limit of 1 MiB%s", path, hint.text);
  PetscCallMPI(MPI_Bcast(text, (int)length, MPI_CHAR, 0, PETSC_COMM_WORLD));
  text[length] = '\0';
  const PetscErrorCode code = parse_document(equations, path, text, (size_t)length, overrides, problem);
  if (code == PETSC_ERR_USER_INPUT && *hint.text) Refuse("%s: this is no problem file%s", path, hint.text);
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode problem_load(const Equations *equations, const char *path, Overrides overrides, Problem *problem) {
  PetscFunctionBeginUser;
  PetscCall(problem_load_document(equations, path, overrides, problem));
  PetscCall(problem_interpret(equations, problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode problem_destroy(Problem *problem) {
  PetscFunctionBeginUser;
  PetscCall(imported_mesh_destroy(&problem->mesh.file));
  PetscCall(compiler_destroy(problem->compiler));
  PetscCall(document_destroy(&problem->document));
  problem->compiler = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

int deepest_possible_level(const Problem *problem) {
  int level = problem->mesh.refinements + problem->adapt.cycles - 1;
  for (int k = 0; k < problem->mesh.local_count; k++) level += problem->mesh.local_refinements[k].levels;
  return PetscMin(level, problem->mesh.deepest_level);
}
