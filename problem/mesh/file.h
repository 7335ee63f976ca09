/* The key `mesh.file`. The first rank reads the file, and every rank gets its cells. */
#pragma once
#include "partition/import/import.h"
#include "problem/equation.h"
#include "problem/reader.h"

typedef struct {
  const char *path;
  bool is_periodic;
  CellOrder order; /* on the first rank */
  CoarseMesh coarse;
  MeshFacts facts;
} ImportedMesh;

/* Collective. `section` is the problem's `mesh`. */
PetscErrorCode read_mesh_file(const ProblemReader *reader, Value *section, ElementChoice choice, ImportedMesh *file);
/* Collective. Reads the file again, with its cells in the first rank's order. Takes over that order's runs. */
PetscErrorCode reorder_mesh_file(CellOrder order, ImportedMesh *file);

void warn_of_mesh_file(const ImportedMesh *file, const Equation *equation);
