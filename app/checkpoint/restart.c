#include "app/checkpoint/restart.h"
#include "ghost/exchange.h"
#include "model/cell_values.h"
#include "problem/schema/normalize.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include "problem/yaml/yaml.h"
#include <ctype.h>
#include <zlib.h>

/* The files of the mesh and of tables may have moved; their contents are compared instead. */
static const char *const free_keys[] = {
    "time.end", "time.checkpoint_every", "loading", "adapt.cycles", "adapt.max_dofs", "solver", "output", "mesh.file",
    "mesh.cad"};

static bool may_differ(const Value *value) {
  const Label path = value_path(value);
  if (value->key && strcmp(value->key, "file") == 0 && strncmp(path.text, "tables.", strlen("tables.")) == 0)
    return true;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(free_keys); k++)
    if (strcmp(path.text, free_keys[k]) == 0) return true;
  return false;
}

/* Whether two texts are the same number, or differ only in white space. */
static bool texts_agree(const char *a, const char *b) {
  char *ends[2];
  if (strtod(a, &ends[0]) == strtod(b, &ends[1]) && !*ends[0] && !*ends[1]) return true;
  for (;; a++, b++) {
    while (isspace((unsigned char)*a)) a++;
    while (isspace((unsigned char)*b)) b++;
    if (*a != *b || !*a) return *a == *b;
  }
}

/* Returns whether they differ, and then says how. */
static bool find_difference(const Value *now, const Value *then, Label *difference) {
  const Value *either = now ? now : then;
  const char *how = !now ? "has been removed" : !then ? "is new" : "has changed";
  char earlier[128] = "";
  if (either->parent && may_differ(either)) return false;
  if (now && then && now->kind == then->kind) {
    if (now->kind == VALUE_MAP) {
      FOR_EACH_ITEM (item, now)
        if (find_difference(item, value_find(then, item->key), difference)) return true;
      FOR_EACH_ITEM (item, then)
        if (!value_find(now, item->key) && find_difference(NULL, item, difference)) return true;
      return false;
    }
    if (now->kind == VALUE_LIST && now->count == then->count) {
      for (const Value *a = now->first, *b = then->first; a && b; a = a->next, b = b->next)
        if (find_difference(a, b, difference)) return true;
      return false;
    }
    if (now->kind == VALUE_SCALAR && texts_agree(now->text, then->text)) return false;
    if (now->kind == VALUE_SCALAR) snprintf(earlier, sizeof earlier, " from \"%.80s\"", then->text);
  }
  snprintf(difference->text, sizeof difference->text, "%.300s %s%s", (now ? value_label(now) : value_path(then)).text,
           how, earlier);
  return true;
}

static PetscErrorCode read_stored_problem(const Checkpoint *checkpoint, const Problem *problem, Document *stored) {
  PetscFunctionBeginUser;
  PetscCall(
      yaml_read(stored, checkpoint->path.text, true, checkpoint->problem, strlen(checkpoint->problem), &stored->root));
  PetscCall(schema_normalize(&problem->schema, stored)); /* so that keys of later releases get their defaults */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The two problems define the same names, so the stored coordinates can be evaluated with those of the present one. */
static PetscErrorCode warn_of_moved_probes(const Problem *problem, const Value *stored) {
  PetscFunctionBeginUser;
  const Value *earlier_probes = value_find(value_find(stored, "output"), "probes");
  const int dim = problem->mesh.dim;
  for (int p = 0; p < problem->output.probe_count; p++) {
    const Probe *probe = &problem->output.probes[p];
    const Value *earlier = value_find(earlier_probes, probe->origin->key);
    double then[3] = {0}, distance = 0, size = 0;
    if (!earlier) continue;
    PetscCall(read_point(problem->compiler, earlier, dim, then));
    for (int d = 0; d < dim; d++) distance = hypot(distance, probe->point[d] - then[d]), size = hypot(size, then[d]);
    if (distance > 1e-12 * size)
      warn(WARNING_PROBE_MOVED,
           "%s has moved by %.3g, from %s to %s, so its columns in history.csv mix the two points; give the new point "
           "a new name",
           value_label(probe->origin).text, distance, point_phrase(dim, then).text,
           point_phrase(dim, probe->point).text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void warn_of_changed_entries(const Problem *problem, const Value *stored, const char *section) {
  const Value *earlier = value_find(value_find(stored, "output"), section);
  FOR_EACH_ITEM (entry, value_find(value_find(problem->document.root, "output"), section)) {
    const Value *then = value_find(earlier, entry->key);
    Label difference;
    if (then && find_difference(entry, then, &difference))
      warn(WARNING_PROBE_MOVED, "%s, so history.csv mixes the old with the new in one column; give it a new name",
           difference.text);
  }
}

static PetscErrorCode require_same_problem(const Checkpoint *checkpoint, const Problem *problem, const Value *stored) {
  PetscFunctionBeginUser;
  Label difference;
  const Value *now = problem->time.origin,
              *then = value_find(stored, "time"); /* first, as it brings defaults of its own */
  const bool differs = ((now || then) && find_difference(now, then, &difference)) ||
                       find_difference(problem->document.root, stored, &difference);
  if (differs)
    Refuse("%s, so %s is of another problem; on a restart only time.end, time.checkpoint_every, adapt's limits, "
           "loading, solver "
           "and output may differ. To start over, remove that file or choose another output.directory",
           difference.text, checkpoint->path.text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

json_int_t mesh_checksum(const Problem *problem) {
  const CoarseMesh *coarse = &problem->mesh.file.coarse;
  uLong sum = 0;
  if (!problem->mesh.file_origin) return 0;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int node = 0; node < tree_node_count(coarse, tree); node++)
      sum = crc32_z(sum, (const Bytef *)tree_node(coarse, tree, node), sizeof(double[3]));
  sum = crc32_z(sum, (const Bytef *)coarse->face_neighbors, sizeof(int32_t) * side_of(coarse, coarse->tree_count, 0));
  if (coarse->is_simplex) sum = crc32_z(sum, (const Bytef *)coarse->markings, sizeof(Marking) * coarse->tree_count);
  for (const MeshGroup *group = coarse->groups; group < coarse->groups + coarse->group_count; group++) {
    const Label label = group_label(group);
    sum = crc32_z(sum, (const Bytef *)label.text, strlen(label.text));
    if (group->count)
      sum = crc32_z(sum, (const Bytef *)&coarse->members[group->first], group->count * sizeof(TreePart));
  }
  return (json_int_t)sum;
}

/* A list with the part and the length of each run. */
static json_t *order_as_json(CellOrder order) {
  json_t *list = json_array();
  for (size_t r = 0; r < order.run_count; r++) {
    json_array_append_new(list, json_integer(order.runs[r].part));
    json_array_append_new(list, json_integer(order.runs[r].length));
  }
  return list;
}

static PetscErrorCode restore_cell_order(const Checkpoint *checkpoint, ImportedMesh *file) {
  PetscFunctionBeginUser;
  const json_t *list = json_object_get(checkpoint->state, "cell_order");
  CellOrder order = {json_array_size(list) / 2, NULL};
  if (order.run_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_first_rank()) PetscCall(PetscMalloc1(order.run_count, &order.runs));
  for (size_t r = 0; order.runs && r < order.run_count; r++)
    order.runs[r] = (PartRun){(int32_t)json_integer_value(json_array_get(list, 2 * r)),
                              (int32_t)json_integer_value(json_array_get(list, 2 * r + 1))};
  PetscCall(reorder_mesh_file(is_first_rank() ? order : (CellOrder){0}, file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode compare_problems(const Checkpoint *checkpoint, Problem *problem, json_int_t mesh,
                                       Document *stored) {
  PetscFunctionBeginUser;
  PetscCall(read_stored_problem(checkpoint, problem, stored));
  PetscCall(require_same_problem(checkpoint, problem, stored->root));
  if (json_integer_value(json_object_get(checkpoint->state, "table_checksum")) != problem->tables.checksum)
    RefuseValue(value_find(problem->document.root, "tables"),
                ": the numbers in a file are not those that %s was made with", checkpoint->path.text);
  const bool is_same = mesh == mesh_checksum(problem);
  if (!is_same && problem->mesh.file_origin) PetscCall(restore_cell_order(checkpoint, &problem->mesh.file));
  if (!is_same && mesh != mesh_checksum(problem))

    RefuseValue(problem->mesh.file_origin ? problem->mesh.file_origin : problem->mesh.origin,
                " is not the mesh that %s was made on", checkpoint->path.text);
  PetscCall(warn_of_moved_probes(problem, stored->root));
  warn_of_changed_entries(problem, stored->root, "derive");
  if (problem->adapt.origin) warn_of_changed_entries(problem, stored->root, "lines");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode restart_find(const Directory *directory, bool wanted, Problem *problem, Checkpoint *checkpoint,
                            int *base_level) {
  PetscFunctionBeginUser;
  *base_level = ANY_BASE_LEVEL;
  *checkpoint = (Checkpoint){0};
  /* A file that does not look like ours may be a damaged checkpoint. That matters only to a run that could go on. */
  const bool could_go_on = wanted && (has_steps(problem) || problem->adapt.origin);
  if (could_go_on || directory_author(directory, CHECKPOINT_FILE) != BY_USER)
    PetscCall(checkpoint_open(directory, checkpoint));
  if (!checkpoint->file && wanted)
    say("There is no checkpoint in %s: starting from the beginning", directory->path.text);
  if (!checkpoint->file) PetscFunctionReturn(PETSC_SUCCESS);
  int is_finished = 0, saved_level = 0;
  json_int_t mesh = 0;
  PetscCall(saved_state_require(&checkpoint->saved,
                                json_unpack(checkpoint->state, "{sb si sI}", "finished", &is_finished, "base_level",
                                            &saved_level, "mesh_checksum", &mesh) == 0,
                                "its state is not complete"));
  if (!wanted && !is_finished)
    Refuse("%s is of an unfinished run; add --restart to go on, or remove it to start over", checkpoint->path.text);
  if (!wanted) PetscFunctionReturn(checkpoint_close(checkpoint));
  Document stored = {0};
  const PetscErrorCode code = compare_problems(checkpoint, problem, mesh, &stored);
  PetscCall(document_destroy(&stored));
  PetscCall(code);
  PetscCall(saved_state_require(&checkpoint->saved, checkpoint->saved.values_per_cell == saved_values_per_cell(problem),
                                "its cells have the wrong number of values"));
  *base_level = saved_level;
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const Model *model;
  const GhostedVector *fields;
  GhostedVector on_host;
} Source;

static PetscErrorCode fill_field(void *context, int field, double *values) {
  PetscFunctionBeginUser;
  Source *source = context;
  PetscCall(vector_copy(&source->fields[field], &source->on_host));
  PetscCall(update_ghosts(&source->on_host));
  values_of_cells(source->model, source->on_host.values, values);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode restart_save(Directory *directory, const Model *model, StateToSave saved, bool is_finished) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  Source source = {model, saved.fields, {0}};
  char *text;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  PetscCheck(stream && yaml_write(problem->document.root, stream) && fclose(stream) == 0, PETSC_COMM_SELF,
             PETSC_ERR_MEM, "out of memory");
  json_t *state = json_pack("{sb si sI so}", "finished", is_finished, "base_level", model->mesh->coarse->base_level,
                            "mesh_checksum", is_first_rank() ? mesh_checksum(problem) : 0, "progress", saved.progress);
  if (problem->tables.count > 0) json_object_set_new(state, "table_checksum", json_integer(problem->tables.checksum));
  if (problem->mesh.file_origin) json_object_set_new(state, "cell_order", order_as_json(problem->mesh.file.order));
  PetscErrorCode code = vector_create(&model->host_layout, &source.on_host);
  if (!code)
    code = checkpoint_write(directory, &(CheckpointContents){text, state, model->mesh, saved.field_count,
                                                             saved_values_per_cell(problem), fill_field, &source,
                                                             saved.history_per_cell, saved.history});
  json_decref(state);
  free(text);
  PetscCall(code);
  PetscCall(vector_destroy(&source.on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}
