/* Makes a coarse mesh of a Gmsh, Abaqus or Exodus II file. It runs on one rank. */
#pragma once
#include "partition/coarse_mesh.h"
#include "partition/import/facts.h"

/* Bad input fails with PETSC_ERR_USER_INPUT, on PETSC_COMM_SELF. `periodic` joins the sides that the file pairs.
 * The cells get the given `order` if it is one for that many cells. Otherwise it is replaced; the caller frees its
 * runs. */
PetscErrorCode mesh_import(const char *path, ElementChoice choice, bool periodic, CellOrder *order, CoarseMesh *mesh,
                           MeshFacts *facts);
/* The peak of the memory that mesh_import needs. */
double mesh_import_estimate_bytes(CellType type, double trees);
