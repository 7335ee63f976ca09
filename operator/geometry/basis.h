/* The basis functions of some elements, at the points of a rule. */
#pragma once
#include "operator/geometry/elements.h"
#include "operator/geometry/simplex_rule.h"

/* The points are taken in lines along x, over which a cube's sums factorize. On a simplex each point is a line. */
typedef struct {
  Rule rule;
  int lines, per_line;
  union {
    /* On a cube: for the solution, for the shape of a straight element, and for the shape of a curved one. */
    struct {
      Table field, straight, curved;
    };
    PointList listed; /* on a simplex, whose functions need no table */
  };
} Basis;

PORTABLE int point_count(const Basis *basis) { return basis->lines * basis->per_line; }

#ifndef __CUDACC__
Basis basis_of(const Elements *elements, Rule rule);

static inline Basis basis_at_nodes(const Elements *elements) {
  return basis_of(elements, lobatto_rule(elements->degree + 1));
}

/* A basis of which the point *index is at `reference`. */
Basis basis_through(const Elements *elements, const double reference[3], int *index);

/* The position of a node in the reference cell. `nodes` is the Gauss-Lobatto rule of the nodes' degree. */
void node_point(CellType type, const Rule *nodes, int node, double reference[3]);

/* A cell's basis at the points that a rule has on some of its parts, which are all of one type. */
typedef struct {
  Basis basis;
  int per_part;
  int16_t points[6][MAX_POINTS * MAX_POINTS]; /* [part][its own point]: the number of that point in the basis */
  double weights[MAX_POINTS * MAX_POINTS];    /* on the part's own reference cell */
} PartBasis;

/* The parts are faces, edges or corners. The rule has at most MAX_POINTS - 2 points. */
void basis_on_parts(const Elements *cells, int count, const TreePart *parts, Rule rule, PartBasis *on_parts);
void basis_on_faces(const Elements *cells, Rule rule, PartBasis *on_faces);
#endif
