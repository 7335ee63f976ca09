/* The report command: gathers a run's results, a list of cases or a problem's geometry, and writes them as one page. */
#include "app/commands.h"
#include "app/output/directory.h"
#include "app/report/page.h"
#include "app/report/run_results.h"
#include "app/report/view/geometry_view.h"
#include "model/measure/json.h"
#include "physics/catalog.h"
#include "problem/cases.h"
#include "problem/warnings.h"
#include <errno.h>
#include <sys/stat.h>

/* Encoded, and with the library's 3 MB, these keep a report under 20 MB. */
static const RunBudget WHOLE_BUDGET = {.view_bytes = 9e6, .curve_points = 100000};
enum { MOST_DRAWN_CASES = 24 };

static bool has_results(const json_t *record) {
  const double status = number_at(record, "status");
  return status == EXIT_SOLVED || status == EXIT_NOT_CONVERGED;
}

static PetscErrorCode gather_cases(const Directory *directory, json_t *cases, json_t *data) {
  PetscFunctionBeginUser;
  const json_t *records = json_object_get(cases, "cases");
  int count = 0, drawn = 0;
  for (size_t c = 0; c < json_array_size(records); c++) count += has_results(json_array_get(records, c));
  count = PetscMax(1, PetscMin(MOST_DRAWN_CASES, count));
  for (size_t c = 0; c < json_array_size(records); c++) {
    json_t *record = json_array_get(records, c), *run;
    const char *folder = json_string_value(json_object_get(record, "folder"));
    if (!has_results(record) || !folder) continue;
    char path[2 * sizeof(Path)];
    snprintf(path, sizeof path, "%s/%.300s", directory->path.text, folder);
    const RunBudget share = {WHOLE_BUDGET.view_bytes / count, WHOLE_BUDGET.curve_points / count};
    PetscCall(gather_run(path, drawn < count ? share : (RunBudget){0}, &run));
    if (drawn++ >= count)
      json_array_append_new(json_object_get(run, "notes"),
                            json_sprintf("Only the first %d cases have their views and plots here. Run tessera report "
                                         "on this case's folder for its own.",
                                         count));
    json_object_set_new(record, "run", run);
  }
  char *text = directory_read_text(directory, PROBLEM_FILE);
  json_object_set_new(data, "problem", json_text(text ? text : ""));
  json_object_update(data, cases);
  free(text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode gather_directory(const Directory *directory, json_t *data) {
  PetscFunctionBeginUser;
  json_t *cases = directory_read_json(directory, CASES_FILE), *run = NULL;
  PetscCall(cases ? gather_cases(directory, cases, data) : gather_run(directory->path.text, WHOLE_BUDGET, &run));
  if (run) json_object_set_new(data, "run", run);
  json_decref(cases);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode gather_geometry(const Problem *problem, json_t *data) {
  PetscFunctionBeginUser;
  json_t *view;
  PetscCall(view_geometry(problem, WHOLE_BUDGET.view_bytes, &view));
  char *text = problem_file_text(problem);
  json_object_set_new(data, "run",
                      json_pack("{so ss? s[o] so sO* s[]}", "settings", value_as_json(problem->document.root),
                                "problem", text, "views", view, "warnings", list_warnings(), "cad",
                                problem->mesh.file.cad, "notes"));
  free(text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* "part" for runs/part.out/ or part.yaml. */
static json_t *title_of(const char *path) {
  char whole[PATH_MAX] = "";
  char *name = realpath(path, whole) ? strrchr(whole, '/') + 1 : whole, *dot = strrchr(name, '.');
  if (dot && dot > name && !strchr(name, '=')) *dot = '\0';
  return json_text(name);
}

/* Without a problem, the report is of the directory's results. They are read under its lock. */
static PetscErrorCode fill_and_write(const Value *setting, const Problem *problem, json_t *data, Directory *directory) {
  PetscFunctionBeginUser;
  PetscCall(directory_claim(setting, directory));
  PetscCall(directory_reserve(directory, REPORT_FILE));
  PetscCall(problem ? gather_geometry(problem, data) : gather_directory(directory, data));
  PetscCall(directory_draft_text(directory, REPORT_FILE, write_page, data));
  PetscCall(directory_publish(directory));
  say("Wrote %s%s", directory_file(directory, REPORT_FILE).text, problem ? ", with the geometry and its groups" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode write_report(const char *path, const Value *setting, const Problem *problem) {
  Directory directory = {0};
  json_t *data = json_pack("{so ss}", "title", title_of(path), "version", TESSERA_VERSION);
  const PetscErrorCode code = fill_and_write(setting, problem, data, &directory);
  directory_release(&directory);
  json_decref(data);
  return code;
}

/* Of several cases, the first stands for all. */
static PetscErrorCode report_problem(const Arguments *arguments) {
  PetscFunctionBeginUser;
  Problem base, first = {0};
  Cases cases;
  PetscCall(problem_load_document(all_equations(), arguments->problem_path, arguments->overrides, &base));
  PetscCall(read_cases(all_equations(), &base, arguments->overrides, &cases));
  if (cases.count > 0) say("Showing the first case, %s", cases.list->folder);
  if (cases.count > 0) PetscCall(load_case_document(all_equations(), &cases, 0, &first));
  Problem *problem = cases.count > 0 ? &first : &base;
  PetscCall(problem_interpret(all_equations(), problem));
  PetscCall(write_report(base.path, cases.count > 0 ? cases.directory : base.output.directory, problem));
  PetscCall(problem_destroy(&first));
  PetscCall(problem_destroy(&base));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_report(const Arguments *arguments) {
  PetscFunctionBeginUser;
  const char *path = arguments->problem_path;
  struct stat status;
  if (!has_plotting_library()) Refuse("%s", "tessera report: this build has no Plotly; see docs/installing.md");
  if (stat(path, &status) != 0) Refuse("tessera report: cannot read %s: %s", path, strerror(errno));
  if (!S_ISDIR(status.st_mode)) PetscFunctionReturn(report_problem(arguments));
  if (arguments->overrides.count > 0) Refuse("%s", "tessera report: --set is for a problem file, not for a directory");
  Value root = {.kind = VALUE_MAP};
  const Value setting = {VALUE_SCALAR, "DIRECTORY", path, .parent = &root, .source = "tessera report"};
  PetscCall(write_report(path, &setting, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
