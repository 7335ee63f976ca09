/* The mesh of `mesh.file` or `mesh.cad`. The first rank reads the file, and every rank gets its cells. */
#pragma once
#include "partition/import/import.h"
#include "problem/equation.h"
#include "problem/reader.h"
#include <jansson.h>

typedef struct ImportedMesh {
  const char *path;
  const char *cad_path; /* of the file that was meshed; or NULL */
  json_t *cad;          /* its description, on the first rank */
  ElementChoice choice;
  bool is_periodic;
  bool is_lent;    /* a later problem has taken over its arrays, so they last as long as that one */
  CellOrder order; /* on the first rank */
  CoarseMesh coarse;
  MeshFacts facts;
} ImportedMesh;

/* Collective. `section` is the problem's `mesh`. */
PetscErrorCode read_mesh_file(const ProblemReader *reader, Value *section, ElementChoice choice, ImportedMesh *file);
/* Collective. Reads the file again, with its cells in the first rank's order. Takes over that order's runs. */
PetscErrorCode reorder_mesh_file(CellOrder order, ImportedMesh *file);

PetscErrorCode imported_mesh_destroy(ImportedMesh *file);

/* For a problem without joints. With them, the search for their faces tells what is loose. */
void warn_of_loose_parts(const ImportedMesh *file, const Equation *equation);
void warn_of_mesh_file(const ImportedMesh *file, bool is_axisymmetric);
