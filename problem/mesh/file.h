/* The key `mesh.file`. The first rank reads the file, and every rank gets its cells. */
#pragma once
#include "partition/import/import.h"
#include "problem/reader.h"

typedef struct {
  const char *path;
  bool is_periodic;
  CoarseMesh coarse;
  MeshFacts facts;
} ImportedMesh;

/* Collective. `section` is the problem's `mesh`. */
PetscErrorCode read_mesh_file(const ProblemReader *reader, Value *section, ElementChoice choice, ImportedMesh *file);
