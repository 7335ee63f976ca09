/* The trees of the forest. Every rank holds all of them.
 *
 * Corners, edges and faces are numbered as in p4est: corner c lies at (c & 1, c >> 1 & 1, c >> 2), face 2 d + s is
 * side s of direction d, and edge 4 d + k runs along d, at corner k of the other two directions. */
#pragma once
#include <petscsys.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_REFINEMENT_LEVEL = 18, MAX_COARSE_CELLS = 10000000, NO_GROUP = -1 };

/* The edges or corners at which trees meet that share nothing larger. */
typedef struct {
  int32_t count;
  int32_t *of_tree; /* [tree][edge or corner]: the junction there, or -1 */
  int32_t *start;   /* junction j has the members start[j] .. start[j + 1] */
  int32_t *trees;
  int8_t *positions; /* the member's own number for the edge or corner */
} Junctions;

typedef struct {
  int dim;
  int base_level; /* the user's cells are the trees refined this often */
  int32_t tree_count, vertex_count;
  double *vertices;        /* [vertex][3] */
  int32_t *tree_vertices;  /* [tree][corner] */
  int32_t *face_neighbors; /* [tree][face]; a boundary face names its own tree and face */
  int8_t *neighbor_faces;
  Junctions edges, corners;
  bool is_pinched; /* some trees touch along an edge or at a corner with no way round through faces, such as: */
  int32_t pinched[2];

  int group_count;
  const char *group_names[7];
  int32_t *face_groups; /* [tree][face]; NO_GROUP inside */

  int32_t body_count; /* trees that share so much as a corner belong to one body */
  int32_t *bodies;    /* [tree] */
} CoarseMesh;

typedef struct {
  int dim;
  int cells[3]; /* 1 beyond dim */
  double lower[3], upper[3];
  bool periodic[3];
  const bool *removed; /* per cell, x fastest; or NULL. At least one cell stays */
} Box;

/* Merges the box's cells into as few trees as still allow `refinements` more levels. */
PetscErrorCode coarse_mesh_from_box(const Box *box, int refinements, CoarseMesh *mesh);
PetscErrorCode coarse_mesh_destroy(CoarseMesh *mesh);

/* Exact at both ends and where they are equal, so that neighbors compute the same coordinates. */
static inline double between(double from, double to, double fraction) {
  return fraction == 1 ? to : from + fraction * (to - from);
}

/* Interpolates values at a cell's corners, which it overwrites. */
static inline double multilinear(int dim, double values[8], const double at[3]) {
  for (int d = dim - 1; d >= 0; d--)
    for (int k = 0; k < 1 << d; k++) values[k] = between(values[k], values[k + (1 << d)], at[d]);
  return values[0];
}
