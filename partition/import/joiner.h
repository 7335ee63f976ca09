/* Joins two faces of trees, for faces.c and periodic.c. A side is a tree and one of its faces, as one number. */
#pragma once
#include "partition/import/builder.h"

typedef struct {
  MeshBuilder *builder;
  CoarseMesh *mesh;
  int faces, corners;  /* of a tree, and of a face */
  Tuples vertex_sets;  /* only periodic joins need these two */
  LIST(int32_t) sides; /* [vertex set]: the first side that has it */
} FaceJoiner;

ItemKey face_vertices(const FaceJoiner *joiner, int32_t side);
void face_center(const FaceJoiner *joiner, int32_t side, double center[3]);
/* Makes two sides neighbors. vertices.at[k] is the vertex of `other` that meets corner k of `side`. Returns false if
 * the trees would overlap. */
bool join_sides(const FaceJoiner *joiner, int32_t side, ItemKey vertices, int32_t other);

static inline ItemKey sorted(const FaceJoiner *joiner, ItemKey vertices) {
  return key_of_set(vertices.at, (1u << joiner->corners) - 1);
}
static inline bool is_unjoined(const FaceJoiner *joiner, int32_t side) {
  return is_boundary(joiner->mesh, side / joiner->faces, side % joiner->faces);
}
