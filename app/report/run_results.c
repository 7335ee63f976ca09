#include "app/report/run_results.h"
#include "app/output/field/field_file.h"
#include "app/output/field/series.h"
#include "app/output/line_files.h"
#include "app/report/curves.h"
#include "app/report/view/field_view.h"
#include "model/measure/json.h"
#include "physics/catalog.h"
#include "study/results/headlines.h"
#include <fnmatch.h>

enum { MOST_FRAMES = 12 };

static void add_note(json_t *run, const char *path, const char *trouble) {
  Label note;
  snprintf(note.text, sizeof note.text, "%.300s is not shown: %.150s", path, trouble);
  say("Note: %s", note.text);
  json_array_append_new(json_object_get(run, "notes"), json_text(note.text));
}

/* Puts it before the run's other views. `time` may be NULL. */
static PetscErrorCode add_view(const Directory *directory, OutputFile file, const FieldArrays *field, json_t *time,
                               double bytes, json_t *run) {
  PetscFunctionBeginUser;
  const Path path = directory_file(directory, file);
  const char *trouble;
  json_t *view;
  PetscCall(view_field_file(path.text, field, bytes, &view, &trouble));
  if (trouble) add_note(run, strrchr(path.text, '/') + 1, trouble);
  if (view && time) json_object_set(view, "time", time);
  if (view) json_array_insert_new(json_object_get(run, "views"), 0, view);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The last frame may take the whole budget. Earlier ones are spread over the run, as far as they fit in the rest. */
static PetscErrorCode add_frames(Directory *directory, const FieldArrays *field, double bytes, json_t *run) {
  PetscFunctionBeginUser;
  json_t *frames = series_list_frames(directory), *views = json_object_get(run, "views");
  const int last = (int)json_array_size(frames) - 1;
  if (last < 0) add_note(run, "The field", "solution.pvd lists none");
  for (int shown = 0, count = last >= 0; shown < count; shown++) {
    const json_t *frame = json_array_get(frames, (size_t)(shown ? last * (count - 1 - shown) / (count - 1) : last));
    series_choose_step(directory, (int)number_at(frame, "step"));
    PetscCall(add_view(directory, STEP_FILE, field, json_object_get(frame, "time"), bytes / count, run));
    if (shown == 0 && json_array_size(views) > 0)
      count = (int)fmin(PetscMin(MOST_FRAMES, last + 1), bytes / number_at(json_array_get(views, 0), "bytes"));
  }
  json_decref(frames);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each mode is a view of its own. */
static PetscErrorCode add_modes(const Directory *directory, const Problem *problem, const json_t *modes, double bytes,
                                json_t *run) {
  PetscFunctionBeginUser;
  const int count = (int)PetscMin(json_array_size(modes), (size_t)MOST_FRAMES);
  const bool is_vector = problem->equation->is_vector;
  for (int k = count; k > 0; k--) {
    char name[24];
    snprintf(name, sizeof name, SHAPE_ARRAY, k);
    const FieldArrays field = {1, {{name, is_vector ? 3 : 1}}, .scalars = name, .motion = is_vector ? name : NULL};
    PetscCall(add_view(directory, FIELD_FILE, &field, NULL, bytes / count, run));
    json_object_set_new(json_array_get(json_object_get(run, "views"), 0), "mode", json_integer(k));
  }
  if (json_array_size(modes) > MOST_FRAMES)
    add_note(run, "The shape of each further mode", "solution.vtu has them all");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A run that writes no field leaves an earlier run's where it is, and that must not be shown as its own. */
static PetscErrorCode add_views(Directory *directory, const Problem *problem, double bytes, json_t *run) {
  PetscFunctionBeginUser;
  const Physics *physics = physics_of(problem->whole_equation);
  const json_t *summary = json_object_get(run, "summary");
  const json_t *modes = json_object_get(summary, json_object_get(summary, "modes") ? "modes" : "buckling");
  const FieldArrays field =
      json_object_get(summary, "max_plastic_strain") ? with_plastic_strain(physics->field) : physics->field;
  const Value *output = value_find(problem->document.root, "output");
  /* Load steps keep the field of their last equilibrium, and have a series only if that was asked for. */
  const bool has_one_frame =
      value_find(problem->document.root, "loading") && !value_find(output, "every") && !value_find(output, "times");
  const bool is_sound = json_is_true(json_object_get(summary, "converged")) ||
                        (value_find(problem->document.root, "loading") && number_at(summary, "steps") > 0);
  FieldKind kind = FIELD_NONE;
  PetscCall(read_field_kind(output, false, &kind));
  if (kind == FIELD_NONE)
    add_note(run, "The field", "output.field is false; surface is enough for a report");
  else if (json_array_size(modes) > 0)
    PetscCall(add_modes(directory, problem, modes, bytes, run));
  else if (!has_one_frame && (number_at(summary, "steps") > 1 || (number_at(summary, "steps") == 1 && is_sound)))
    PetscCall(add_frames(directory, &field, bytes, run));
  else if (!is_sound || json_object_get(summary, "stopped_by"))
    add_note(run, "The field", "the run did not come to its end");
  else
    PetscCall(add_view(directory, FIELD_FILE, &field, NULL, bytes, run));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_headline(const char *name, const void *headlines) {
  for (size_t h = 0; h < json_array_size(headlines); h++) {
    const char *key = json_string_value(json_object_get(json_array_get(headlines, h), "key"));
    const size_t length = strlen(key);
    if (strncmp(name, key, length) == 0 && (!name[length] || (name[length] == '.' && strlen(name) == length + 2)))
      return true;
  }
  return strcmp(name, "error_estimate") == 0;
}

/* What the plots of load against displacement need. */
static bool is_load_column(const char *name, const void *context) {
  (void)context;
  return fnmatch("boundaries.*.force.[xyz]", name, 0) == 0 || fnmatch("boundaries.*.mean.[xyz]", name, 0) == 0 ||
         strcmp(name, "max.value") == 0;
}

static bool is_field_column(const char *name, const void *context) {
  (void)context;
  return !(strlen(name) == 1 && strchr("xyz", *name)) && strcmp(name, "material") != 0;
}

static PetscErrorCode add_curves(Directory *directory, const Problem *problem, int points, json_t *run) {
  PetscFunctionBeginUser;
  const Value *root = problem->document.root;
  json_t *lines = json_object_get(json_object_get(run, "summary"), "lines"), *curves, *unused;
  const char *name;
  points /= 1 + (int)json_object_size(lines);
  if (value_find(root, "loading")) {
    PetscCall(read_curves(directory_file(directory, HISTORY_FILE).text, is_load_column, NULL, points /= 2, &curves));
    if (curves) json_object_set_new(run, "loading", curves);
  }
  if (value_find(root, "time") || value_find(root, "adapt") || value_find(root, "loading")) {
    PetscCall(read_curves(directory_file(directory, HISTORY_FILE).text, is_headline, json_object_get(run, "headlines"),
                          points, &curves));
    if (curves) json_object_set_new(run, "history", curves);
    if (!curves) add_note(run, "history.csv", "it cannot be read");
  }
  json_object_foreach (lines, name, unused) {
    if (!is_valid_line_name(name)) continue;
    choose_line(directory, name);
    PetscCall(read_curves(directory_file(directory, LINE_FILE).text, is_field_column, NULL, points, &curves));
    if (curves) json_object_set_new(json_object_get(run, "lines"), name, curves);
    if (!curves) add_note(run, directory->line_name, "it cannot be read");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gather_run(const char *path, RunBudget budget, json_t **run) {
  PetscFunctionBeginUser;
  Directory directory = directory_at(path);
  const Path problem_path = directory_file(&directory, PROBLEM_FILE);
  Problem problem;
  json_t *summary = directory_read_json(&directory, SUMMARY_FILE);
  if (!summary)
    Refuse("%s has no summary.json of a run; solve first, or give a problem file to see its geometry", path);
  PetscCall(problem_load_document(all_equations(), problem_path.text, (Overrides){0}, &problem));
  PetscCall(problem_read_equation(all_equations(), &problem));
  char *text = directory_read_text(&directory, PROBLEM_FILE);
  *run =
      json_pack("{so so so ss? s[] s{} s[]}", "headlines", list_headlines(problem.whole_equation, summary), "summary",
                summary, "settings", value_as_json(problem.document.root), "problem", text, "views", "lines", "notes");
  free(text);
  if (!*run) Refuse("%s is not UTF-8 text", problem_path.text);
  if (budget.view_bytes > 0) PetscCall(add_views(&directory, &problem, budget.view_bytes, *run));
  if (budget.curve_points > 0) PetscCall(add_curves(&directory, &problem, budget.curve_points, *run));
  PetscCall(problem_destroy(&problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}
