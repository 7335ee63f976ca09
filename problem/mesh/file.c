#include "problem/mesh/file.h"
#include "device/profile.h"
#include "problem/values.h"

/* A relative path starts at the problem file's folder. */
static PetscErrorCode locate(const ProblemReader *reader, const char *written, const char **path) {
  PetscFunctionBeginUser;
  const char *slash = strrchr(reader->path, '/');
  const int folder = slash && *written != '/' ? (int)(slash + 1 - reader->path) : 0;
  const size_t bytes = (size_t)folder + strlen(written) + 1;
  char *text;
  PetscCall(document_allocate(reader->document, bytes, &text));
  snprintf(text, bytes, "%.*s%s", folder, reader->path, written);
  *path = text;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode import_and_broadcast(ElementChoice choice, ImportedMesh *file) {
  PetscFunctionBeginUser;
  PetscCall(profile_begin(EVENT_READ_MESH));
  int code = is_first_rank() ? (int)mesh_import(file->path, choice, file->is_periodic, &file->coarse, &file->facts) : 0;
  PetscCallMPI(MPI_Bcast(&code, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  PetscCall(fail_together((PetscErrorCode)code, code && is_first_rank() ? last_error_message().text : ""));
  PetscCall(coarse_mesh_broadcast(PETSC_COMM_WORLD, &file->coarse));
  PetscCallMPI(MPI_Bcast(&file->facts, sizeof file->facts, MPI_BYTE, 0, PETSC_COMM_WORLD));
  PetscCall(profile_end(EVENT_READ_MESH));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_mesh_file(const ProblemReader *reader, Value *section, ElementChoice choice, ImportedMesh *file) {
  PetscFunctionBeginUser;
  Value *setting = value_find(section, "file"), *periodic;
  const char *written;
  char *absolute, resolved[PATH_MAX];
  PetscCall(read_text(setting, &written));
  PetscCall(key_or_default(reader->document, section, "periodic", "false", &periodic));
  PetscCall(read_boolean(periodic, &file->is_periodic));
  PetscCall(locate(reader, written, &file->path));
  PetscCall(import_and_broadcast(choice, file));
  if (!is_first_rank() || !realpath(file->path, resolved)) PetscFunctionReturn(PETSC_SUCCESS);
  /* With an absolute path, the copy of the problem in the output directory can be solved from anywhere. */
  PetscCall(document_copy_text(reader->document, resolved, strlen(resolved), &absolute));
  setting->text = absolute;
  PetscFunctionReturn(PETSC_SUCCESS);
}
