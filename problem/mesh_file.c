/* `mesh.file`: the first rank reads it, and all get its trees. */
#include "problem/problem.h"
#include "problem/values.h"

/* A relative path starts at the problem file. */
static PetscErrorCode locate(Problem *problem, const char *written, char **path) {
  PetscFunctionBeginUser;
  const char *slash = strrchr(problem->path, '/');
  const int folder = slash && *written != '/' ? (int)(slash + 1 - problem->path) : 0;
  const size_t bytes = (size_t)folder + strlen(written) + 1;
  PetscCall(document_allocate(&problem->document, bytes, path));
  snprintf(*path, bytes, "%.*s%s", folder, problem->path, written);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode import_together(Problem *problem, const char *path, bool periodic) {
  PetscFunctionBeginUser;
  int code = is_first_rank() ? (int)mesh_import(path, periodic, &problem->coarse, &problem->file) : 0;
  PetscCallMPI(MPI_Bcast(&code, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  PetscCall(fail_together((PetscErrorCode)code, code && is_first_rank() ? last_error_message().text : ""));
  PetscCall(coarse_mesh_broadcast(PETSC_COMM_WORLD, &problem->coarse));
  PetscCallMPI(MPI_Bcast(&problem->file, sizeof problem->file, MPI_BYTE, 0, PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_mesh_file(Problem *problem, Value *mesh) {
  PetscFunctionBeginUser;
  Value *file = value_find(mesh, "file"), *joined;
  const MeshFacts *facts = &problem->file;
  const char *written;
  char *path, *absolute, resolved[PATH_MAX];
  PetscCall(read_text(file, &written));
  PetscCall(key_or_default(&problem->document, mesh, "periodic", "false", &joined));
  PetscCall(read_boolean(joined, &problem->is_periodic));
  PetscCall(locate(problem, written, &path));
  PetscCall(import_together(problem, path, problem->is_periodic));
  problem->dim = problem->coarse.dim;
  if (facts->has_loose_contact)
    warn("%s: %s and %s touch at %s without sharing nodes, so they are %s each other; if %s should pass, "
         "mesh them as one (in Gmsh, with BooleanFragments or Coherence)",
         path, facts->touching[0].name, facts->touching[1].name, point_phrase(problem->dim, facts->touching[0].at).text,
         is_elasticity(problem) ? "free of" : "insulated from", is_elasticity(problem) ? "forces" : "heat");
  if (facts->is_axisymmetric) warn("%s: the elements are axisymmetric, but are solved as a plane section", path);
  if (!is_first_rank() || !realpath(path, resolved)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(document_copy_text(&problem->document, resolved, strlen(resolved), &absolute));
  file->text = absolute; /* so that the written problem finds it from anywhere */
  PetscFunctionReturn(PETSC_SUCCESS);
}
