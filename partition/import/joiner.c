#include "partition/import/joiner.h"

Key face_vertices(const FaceJoiner *joiner, int32_t side) {
  Key vertices = {{0}};
  for (int k = 0; k < joiner->corners; k++)
    vertices.at[k] = joiner->mesh->tree_vertices[((size_t)(side / joiner->faces) << joiner->mesh->dim) +
                                                 face_corner(side % joiner->faces, k)];
  return vertices;
}

void face_center(const FaceJoiner *joiner, int32_t side, double center[3]) {
  double at[3] = {0.5, 0.5, 0.5};
  at[side % joiner->faces / 2] = side % 2;
  tree_point(joiner->mesh, side / joiner->faces, at, center);
}

bool join_sides(const FaceJoiner *joiner, int32_t side, Key vertices, int32_t other) {
  CoarseMesh *mesh = joiner->mesh;
  const int faces = joiner->faces, face = side % faces, other_face = other % faces;
  const Key others = face_vertices(joiner, other);
  int found[4] = {0}, expected[4], orientation = 0;
  for (int k = 0; k < joiner->corners; k++) {
    while (others.at[found[k]] != vertices.at[k]) found[k]++;
    if (face <= other_face ? k == 0 : found[k] == 0) orientation = face <= other_face ? found[k] : k;
  }
  mesh->face_neighbors[side] = other / faces;
  mesh->face_neighbors[other] = side / faces;
  mesh->neighbor_faces[side] = (int8_t)(other_face + faces * orientation);
  mesh->neighbor_faces[other] = (int8_t)(face + faces * orientation);
  corners_across(mesh, side / faces, face, expected);
  if (mesh->dim == 2) return (turns_outward(face) == turns_outward(other_face)) == orientation;
  return memcmp(found, expected, sizeof found) == 0;
}
