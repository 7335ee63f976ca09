#include "partition/import/joiner.h"

ItemKey face_vertices(const FaceJoiner *joiner, int32_t side) {
  ItemKey vertices = {{0}};
  for (int k = 0; k < joiner->corners; k++)
    vertices.at[k] =
        vertices_of(joiner->mesh, side / joiner->faces)[face_corner(tree_type(joiner->mesh), side % joiner->faces, k)];
  return vertices;
}

void face_center(const FaceJoiner *joiner, int32_t side, double center[3]) {
  double at[3];
  face_center_point(tree_type(joiner->mesh), side % joiner->faces, at);
  tree_point(joiner->mesh, side / joiner->faces, at, center);
}

bool join_sides(const FaceJoiner *joiner, int32_t side, ItemKey vertices, int32_t other) {
  CoarseMesh *mesh = joiner->mesh;
  const int faces = joiner->faces, face = side % faces, other_face = other % faces;
  const ItemKey others = face_vertices(joiner, other);
  int found[4] = {0}, expected[4], orientation = 0;
  for (int k = 0; k < joiner->corners; k++) {
    while (others.at[found[k]] != vertices.at[k]) found[k]++;
    if (face <= other_face ? k == 0 : found[k] == 0) orientation = face <= other_face ? found[k] : k;
  }
  mesh->face_neighbors[side] = other / faces;
  mesh->face_neighbors[other] = side / faces;
  const bool turn_alike = turns_outward(tree_type(mesh), face) == turns_outward(tree_type(mesh), other_face);
  if (mesh->is_simplex) {
    int back[4] = {0};
    for (int k = 0; k < joiner->corners; k++) back[found[k]] = k;
    mesh->neighbor_faces[side] = simplex_neighbor_code(other_face, found);
    mesh->neighbor_faces[other] = simplex_neighbor_code(face, back);
    const bool is_reversed = mesh->dim == 2 ? found[0] == 1 : found[1] != (found[0] + 1) % 3;
    return turn_alike == is_reversed;
  }
  mesh->neighbor_faces[side] = (int8_t)(other_face + faces * orientation);
  mesh->neighbor_faces[other] = (int8_t)(face + faces * orientation);
  corners_across(mesh, side / faces, face, expected);
  if (mesh->dim == 2) return turn_alike == orientation;
  return memcmp(found, expected, sizeof found) == 0;
}
