/* The keys `mesh.cad`, `mesh.size` and `mesh.size_at`. A mesh is kept in the output directory under a checksum of all
 * that made it, so it is made only once, and a machine without Gmsh can use it. */
#pragma once
#include "partition/cad/cad_file.h"
#include "problem/reader.h"
#include <jansson.h>

/* Collective. Finds or makes the mesh. *description is new on the first rank, and NULL on the others. */
PetscErrorCode provide_cad_mesh(const ProblemReader *reader, const Value *section, const char *cad_path,
                                const char **mesh_path, json_t **description);

/* For a job of one rank. The description alone, which needs no mesh. */
PetscErrorCode describe_cad_file(const char *path, json_t **description, CadFile *file);

/* `description` may be NULL. */
void warn_of_cad_file(const char *path, const json_t *description);
