/* The cells of a simplex tree, which is refined by the bisection of Arnold, Mukherjee and Pouly (2000).
 *
 * Each cell is marked with the edge at which it is halved, and each of its faces too. Neighbors agree on the marks of
 * their common face, so they divide it alike. The children's marks follow a rule under which a tree has at most 36
 * shapes, so cells do not degrade. After `dim` bisections, every edge has been halved once.
 *
 * A child keeps one end of the halved edge, and has the midpoint in place of the other. So it is right-handed, and if
 * it lies on a face or an edge of its tree, that has the same number in both. */
#pragma once
#include "partition/mesh_types.h"

/* Barycentric coordinates in a tree are whole multiples of 1 / BARYCENTRIC_UNIT, at any level that is allowed. */
enum { BARYCENTRIC_UNIT = 1 << 24 };

typedef struct {
  int dim;
  int32_t corners[4][4]; /* [corner][the tree's corner]: the barycentric coordinates */
  Marking marking;
  bool is_flagged; /* its parent's marks lay in one plane, as its own do */
} Simplex;

/* The child that keeps the corner marking.ends[child]. */
Simplex bisect_simplex(const Simplex *parent, int child);

Simplex simplex_of_cell(const CoarseMesh *coarse, const Cell *cell);

/* Of several cells in a tree that share a piece of an edge or a corner, only the first touches it. */
bool simplex_touches_part(const CoarseMesh *coarse, const Cell *cell, TreePart part);

/* A cell's path has a bit for each bisection, with the latest as the lowest. */
enum { PATH_BITS = 30 };
static inline int64_t cell_path(const Cell *cell) { return (int64_t)cell->at[1] << PATH_BITS | cell->at[0]; }

static inline Cell cell_on_path(Cell cell, int level, int64_t path) {
  return (Cell){cell.tree,
                (int16_t)level,
                cell.initial_level,
                {(int32_t)(path % (1 << PATH_BITS)), (int32_t)(path >> PATH_BITS)}};
}
