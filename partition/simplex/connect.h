/* Completes a coarse mesh of simplices. */
#pragma once
#include "partition/coarse_mesh.h"

/* The number of the edge between two corners of a simplex. It runs from the lower corner to the higher. */
static inline int simplex_edge(int a, int b) { return a < b ? b * (b - 1) / 2 + a : a * (a - 1) / 2 + b; }

static inline int32_t *edges_of(const CoarseMesh *mesh, int32_t tree) {
  return &mesh->tree_edges[(size_t)tree * mesh->dim * (mesh->dim + 1) / 2];
}

/* From the vertices and the joined faces, finds the junctions, the edges, the markings and the bodies. *twisted is a
 * tree with an edge that periodic sides join to its own reverse, or -1. */
PetscErrorCode connect_simplices(CoarseMesh *mesh, int32_t *edge_count, int32_t *twisted);

/* Splits each cube of a box into simplices around its main diagonal, as Kuhn did. */
PetscErrorCode split_box(const CoarseMesh *cubes, CoarseMesh *mesh);
