/* The boundary faces of the coarse mesh, in the problem's coordinates. */
#pragma once
#include "expression/interval.h"
#include "operator/geometry/geometry.h"

typedef struct {
  int32_t tree;
  int face;
  double center[3], radius; /* of a ball around it; the center lies on the face */
} TreeFace;

typedef struct {
  const CoarseMesh *coarse;
  const MeshTransform *transform;
  int32_t count;
  TreeFace *list;
} TreeFaces;

PetscErrorCode tree_faces_create(const CoarseMesh *coarse, const MeshTransform *transform, TreeFaces *faces);
PetscErrorCode tree_faces_destroy(TreeFaces *faces);

static inline TreePart part_of_tree_face(const TreeFaces *faces, int32_t index) {
  return face_part(tree_type(faces->coarse), faces->list[index].tree, faces->list[index].face);
}

double distance_to_face(const TreeFaces *faces, int32_t index, const double point[3]);
/* Widens the box so that it holds the face. */
void enclose_face(const TreeFaces *faces, int32_t index, Interval box[3]);
/* Gives the same number to the faces that no crease divides. */
PetscErrorCode number_smooth_regions(const TreeFaces *faces, int32_t *regions);
