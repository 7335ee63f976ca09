#include "problem/mesh/cad.h"
#include "device/node.h"
#include "host/folders.h"
#include "host/progress.h"
#include "partition/cad/run_mesher.h"
#include "partition/coarse_mesh.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include <unistd.h>

/* It changes whenever the mesher would make another mesh of the same request. */
static const char RECIPE[] = "1";
/* Gmsh's memory for each curved tetrahedron. */
static const double MESHER_BYTES_PER_CELL = 1200;
static const char NO_MESHER[] = "this build has no Gmsh (see docs/installing.md)";

typedef struct {
  char folder[PATH_MAX], mesh[PATH_MAX + 32], description[PATH_MAX + 32];
} KeptFiles;

static PetscErrorCode read_local_sizes(const ProblemReader *reader, const Value *list, json_t *sizes) {
  PetscFunctionBeginUser;
  FOR_EACH_LISTED (item, list) {
    Value *groups, *size;
    const char *name;
    double length;
    PetscCall(require_key(item, "groups", &groups));
    PetscCall(require_key(item, "size", &size));
    PetscCall(read_positive(reader->compiler, size, &length));
    if (groups->kind == VALUE_LIST && groups->count == 0) RefuseValue(groups, " %s", "names no group");
    FOR_EACH_LISTED (group, groups) {
      PetscCall(read_text(group, &name));
      json_array_append_new(sizes, json_pack("{so sf}", "group", json_text(name), "size", length));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_request(const ProblemReader *reader, const Value *section, json_t *request) {
  PetscFunctionBeginUser;
  const Value *size = value_find(section, "size"), *local = value_find(section, "size_at");
  double length = 0;
  if (size) PetscCall(read_positive(reader->compiler, size, &length));
  if (size) json_object_set_new(request, "size", json_real(length));
  json_object_set_new(request, "size_at", json_array());
  if (local) PetscCall(read_local_sizes(reader, local, json_object_get(request, "size_at")));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void name_kept_files(const char *directory, CadFile file, const json_t *request, KeptFiles *kept) {
  char *text = json_dumps(request, JSON_COMPACT | JSON_REAL_PRECISION(12)), name[20];
  cad_file_add_to_checksums(&file, RECIPE);
  cad_file_add_to_checksums(&file, text);
  free(text);
  snprintf(name, sizeof name, "%08" PRIx32 "%08" PRIx32, file.checksums[0], file.checksums[1]);
  snprintf(kept->folder, sizeof kept->folder, "%s/mesh", directory);
  snprintf(kept->mesh, sizeof kept->mesh, "%s/%s.msh", kept->folder, name);
  snprintf(kept->description, sizeof kept->description, "%s/%s.json", kept->folder, name);
}

/* Each file takes its name only when it is whole, and the description comes last. So runs may mesh at the same time. */
static json_t *make_mesh(const CadFile *file, json_t *request, const char *cad_path, const KeptFiles *kept,
                         int *error) {
  char draft[PATH_MAX + 32];
  snprintf(draft, sizeof draft, "%s/.draft.XXXXXX.msh", kept->folder);
  const int reserved = mkstemps(draft, strlen(".msh"));
  *error = reserved < 0 ? errno : 0;
  if (*error) return NULL;
  close(reserved);
  unlink(draft); /* only its name is wanted, and not its private mode */
  json_object_set_new(request, "most_cells",
                      json_real(fmin(MAX_COARSE_SIMPLICES, node_memory_bytes() / MESHER_BYTES_PER_CELL)));
  progress_begin("meshing");
  json_t *answer = run_mesher(file, request, cad_path, draft);
  progress_end();
  if (!json_object_get(answer, "error") &&
      (rename(draft, kept->mesh) != 0 || json_dump_file(answer, draft, JSON_INDENT(1) | JSON_REAL_PRECISION(12)) != 0 ||
       rename(draft, kept->description) != 0))
    *error = errno;
  unlink(draft);
  return answer;
}

static void remove_empty_folders(char *path, int count) {
  for (char *slash = path; slash && count > 0 && rmdir(path) == 0; count--)
    if ((slash = strrchr(path, '/'))) *slash = '\0';
}

static json_t *mesh_anew(const Value *section, const CadFile *file, json_t *request, const char *cad_path,
                         const KeptFiles *kept, char message[MESSAGE_BYTES]) {
  const Value *cad = value_find(section, "cad");
  const double start = MPI_Wtime();
  KeptFiles made = *kept;
  int created = 0, error = make_folders(made.folder, &created);
  json_t *answer = error ? NULL : make_mesh(file, request, cad_path, kept, &error);
  const char *complaint = json_string_value(json_object_get(answer, "error"));
  if (error) {
    snprintf(message, MESSAGE_BYTES, "%s: cannot keep its mesh in \"%.700s\": %.200s", value_label(cad).text,
             kept->folder, strerror(error));
  } else if (complaint) {
    const Value *blamed = value_find(section, json_string_value(json_object_get(answer, "blame")));
    if (blamed == cad)
      snprintf(message, MESSAGE_BYTES, "%s: \"%.400s\" %.600s", value_label(cad).text, cad_path, complaint);
    else
      snprintf(message, MESSAGE_BYTES, "%s %.600s", value_label(blamed).text, complaint);
  } else {
    say("Meshed %s in %.1f s", cad_path, MPI_Wtime() - start);
  }
  if (*message) remove_empty_folders(made.folder, created);
  return answer;
}

static json_t *find_or_make(const ProblemReader *reader, const Value *section, json_t *request, const char *cad_path,
                            KeptFiles *kept, char message[MESSAGE_BYTES]) {
  const Label label = value_label(value_find(section, "cad"));
  CadFile file;
  const char *trouble = cad_file_inspect(cad_path, &file);
  if (trouble) {
    snprintf(message, MESSAGE_BYTES, "%s: cannot read \"%.700s\": %.200s", label.text, cad_path, trouble);
    return NULL;
  }
  name_kept_files(reader->mesh_directory, file, request, kept);
  json_t *description = access(kept->mesh, R_OK) == 0 ? json_load_file(kept->description, 0, NULL) : NULL;
  if (description) return description;
  if (has_mesher()) return mesh_anew(section, &file, request, cad_path, kept, message);
  snprintf(
      message, MESSAGE_BYTES,
      "%s: \"%.600s\" has no mesh of this file with these sizes, and %s. Run tessera check on a machine with Gmsh, "
      "and copy that folder here",
      label.text, kept->folder, NO_MESHER);
  return NULL;
}

static void warn_of_idle_sizes(const Value *section, const json_t *request, const json_t *description) {
  const json_t *sizes = json_object_get(request, "size_at");
  const double largest = json_number_value(json_object_get(description, "size"));
  for (size_t k = 0; k < json_array_size(sizes); k++) {
    const json_t *entry = json_array_get(sizes, k);
    const double size = json_number_value(json_object_get(entry, "size"));
    if (size > largest)
      warn(WARNING_IDLE_SETTING,
           "%s has no effect on %.80s: it only makes cells smaller, and %g is above their largest size of %g",
           value_label(value_find(section, "size_at")).text, json_string_value(json_object_get(entry, "group")), size,
           largest);
  }
}

PetscErrorCode provide_cad_mesh(const ProblemReader *reader, const Value *section, const char *cad_path,
                                const char **mesh_path, json_t **description) {
  PetscFunctionBeginUser;
  KeptFiles kept = {0};
  char message[MESSAGE_BYTES] = "", *path;
  json_t *request = json_object();
  const PetscErrorCode code = read_request(reader, section, request);
  if (!code && is_first_rank()) *description = find_or_make(reader, section, request, cad_path, &kept, message);
  if (!code && !*message) warn_of_idle_sizes(section, request, *description);
  json_decref(request);
  PetscCall(code);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Bcast(kept.mesh, sizeof kept.mesh, MPI_CHAR, 0, PETSC_COMM_WORLD));
  PetscCall(document_copy_text(reader->document, kept.mesh, strlen(kept.mesh), &path));
  *mesh_path = path;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode describe_cad_file(const char *path, json_t **description, CadFile *file) {
  PetscFunctionBeginUser;
  const char *trouble = has_mesher() ? cad_file_inspect(path, file) : NO_MESHER;
  if (trouble) Refuse("%s: cannot be read: %s", path, trouble);
  json_t *request = json_object();
  *description = run_mesher(file, request, path, NULL);
  json_decref(request);
  const char *complaint = json_string_value(json_object_get(*description, "error"));
  if (complaint) Refuse("%s %s", path, complaint);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void warn_of_cad_file(const char *path, const json_t *description) {
  const double left_out = json_number_value(json_object_get(description, "left_out_faces"));
  const double overlap = json_number_value(json_object_get(description, "overlap"));
  if (left_out > 0)
    warn(WARNING_LEFT_OUT_ELEMENTS,
         "%s: %s face%s no solid, and left out; if a body is missing, it is open or broken, so export it as a solid",
         path, count_phrase(left_out).text, left_out == 1 ? " is part of" : "s are part of");
  if (overlap > 0)
    warn(WARNING_MESH_OVERLAP,
         "%s: its solids overlap by a volume of %.3g, in the file's units. That volume counts once, and is bonded to "
         "both; cut one solid from the other if their materials differ",
         path, overlap);
}
