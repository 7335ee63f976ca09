/* The section `mesh`. A mesh file is read along with it, because the file decides the problem's dimension. */
#pragma once
#include "operator/geometry/geometry.h"
#include "problem/mesh/file.h"

/* An entry of `mesh.refine_where`. */
typedef struct {
  const Value *where;
  Expression condition;
  int levels;
} LocalRefinement;

typedef struct {
  const Value *origin;
  int dim;
  CellType type;            /* of the cells that are solved on */
  const Value *file_origin; /* `file` or `cad`; NULL for a box */
  ImportedMesh file;
  Box box;
  Expression removal; /* the condition of `box.remove` */

  int refinements;
  int deepest_level; /* the limit on refinement; it is lower where smaller cells would be lost in rounding */
  int local_count;
  LocalRefinement *local_refinements;

  MeshTransform transform;
  int asked_shape_degree;        /* the transform's degree is lower if the unknown cannot follow such a shape */
  const Value *transform_origin; /* NULL without `mesh.transform` */
} MeshSettings;

/* Collective. */
PetscErrorCode read_mesh(const ProblemReader *reader, MeshSettings *mesh);

static inline bool is_shape_lowered(const MeshSettings *mesh) {
  return mesh->transform.bends && mesh->transform.degree < mesh->asked_shape_degree;
}

/* "tetrahedra", as `mesh.elements` writes it. */
const char *cell_type_name(CellType type);

/* The number of cells after `mesh.refine`, before any local refinement. */
double uniform_cell_count(const MeshSettings *mesh);
/* The setting that joins periodic sides, or NULL if none are joined. */
const Value *periodic_origin(const MeshSettings *mesh);
