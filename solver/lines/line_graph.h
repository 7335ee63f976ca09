/* A cheap likeness of the operator that keeps only its strong couplings. Private to solver/lines/.
 *
 * Think of the unknowns as joined by conductors, as in finite differences on the elements' nodes. An unknown keeps at
 * most two conductors, its links, so the unknowns form lines. Its other conductors lead to the ground instead. */
#pragma once
#include "operator/geometry/basis.h"
#include "operator/region.h"
#include "solver/algebraic/block_matrix.h"

enum { NO_LINK = -1 };

/* An unknown without any conductor is idle: the smoother leaves it alone. */
typedef struct {
  PetscInt number, linked[2]; /* global numbers */
  float to_ground, conductances[2];
} LineNode;

typedef struct {
  MPI_Comm comm;
  Share owned;
  PetscInt count; /* the owned nodes, and after them some of other ranks */
  LineNode *nodes;
} LineGraph;

static inline void ground_link(LineNode *node, int side) {
  node->to_ground += node->conductances[side];
  node->linked[side] = NO_LINK;
  node->conductances[side] = 0;
}

/* Of three links, the weakest is grounded. */
static inline void add_link(LineNode *node, PetscInt other, float conductance) {
  const int side = node->linked[0] == other   ? 0
                   : node->linked[1] == other ? 1
                                              : node->conductances[1] < node->conductances[0];
  if (node->linked[side] != other && conductance <= node->conductances[side]) {
    node->to_ground += conductance;
    return;
  }
  if (node->linked[side] != other) ground_link(node, side);
  node->linked[side] = other;
  node->conductances[side] += conductance;
}

/* A basis of which one point is the center of the reference cell. */
typedef struct {
  Basis basis;
  int point;
} Center;

static inline Center center_of(const Elements *elements) {
  Center center;
  double at[3];
  center_point(type_of(elements), at);
  center.basis = basis_through(elements, at, &center.point);
  return center;
}

/* The direction in which a cell's nodes couple most. On a cube it is `first`. On a simplex it is the edge between two
 * corners. */
typedef struct {
  int first, second;
  double ratio;      /* to the strongest other direction */
  double ratio_left; /* of that one to the weakest */
} StrongDirection;

StrongDirection strong_direction_of(const Region *region, const Center *center, int32_t cell);

/* Adds the elements' conductors. The graph has a node for each owned entry and each ghost. A constrained one has a
 * negative number. */
void add_conductors(const Region *region, LineGraph *graph);

/* Collective. Moves each line to one rank as a whole. The other ranks' nodes then follow in ascending order, and an
 * owned node whose line is elsewhere is idle. */
PetscErrorCode gather_lines(LineGraph *graph);

/* After gather_lines: the place of a node that this rank has. */
static inline PetscInt place_of_node(const LineGraph *graph, PetscInt number) {
  if (share_has(graph->owned, number)) return number - graph->owned.first;
  PetscInt low = graph->owned.count;
  for (PetscInt high = graph->count - 1; low < high;) {
    const PetscInt middle = low + (high - low) / 2;
    if (graph->nodes[middle].number < number)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The side by which a walk along a line leaves a node. At the line's start, it comes from NO_LINK. */
static inline int side_away_from(const LineNode *node, PetscInt from) { return node->linked[0] == from; }
