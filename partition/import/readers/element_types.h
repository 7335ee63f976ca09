/* The elements that mesh files hold. A set of an element's corners is a mask with a bit for each. */
#pragma once
#include "partition/coarse_mesh.h"

enum { MAX_FILE_ELEMENT_NODES = 64, MAX_FACETS = 6 };

/* The product of a simplex, in the first directions, and of intervals in the others. */
typedef struct {
  int dim, simplex_dim, corner_count, facet_count;
  uint8_t corners[8];         /* a bit for each direction in which the corner's coordinate is 1 */
  uint8_t facets[MAX_FACETS]; /* in the order of Abaqus's sides */
} ElementShape;

extern const ElementShape point_shape, line_shape, triangle_shape, quadrilateral_shape, tetrahedron_shape, prism_shape,
    hexahedron_shape, pyramid_shape;

typedef struct {
  const ElementShape *shape;
  int order, node_count;
  int gmsh_code;
  const char *name;
  const char *lattice; /* each node's coordinates times the order, as digits and a space; the corners come first */
} ElementType;

/* A pyramid is stored as a hexahedron whose top has collapsed. This gives that type, and its nodes. */
const ElementType *collapse_pyramid(const ElementType *pyramid, const int32_t *nodes, int32_t *collapsed_nodes);

/* Each returns NULL if there is no such type. */
const ElementType *gmsh_type(int64_t code);
const ElementType *type_in_gmsh_order(const ElementShape *shape, int node_count);
const ElementType *type_in_abaqus_order(const ElementShape *shape, int node_count);
const ElementType *type_in_exodus_order(const ElementShape *shape, int node_count);

static inline unsigned all_corners(const ElementShape *shape) { return (1u << shape->corner_count) - 1; }

/* Whether two corners are the ends of an edge. */
bool is_edge(const ElementShape *shape, int a, int b);

void node_position(const ElementType *type, int node, double at[3]);
/* The weight of a corner in the straight element's map. */
double corner_weight(const ElementShape *shape, int corner, const double at[3]);
/* The reference point at the center of a set of corners. */
void center_of_corners(const ElementShape *shape, unsigned corners, double at[3]);
/* A split element has one child at each corner. Each corner of that child is the center of a set of the element's
 * corners; `spans` gets those sets. */
void child_corners(const ElementShape *shape, int child, uint8_t spans[8]);

/* The polynomials of a type, as monomials. */
typedef struct {
  const ElementType *type;
  int exponents[MAX_FILE_ELEMENT_NODES][3];
  double coefficients[MAX_FILE_ELEMENT_NODES][MAX_FILE_ELEMENT_NODES]; /* [monomial][node] */
} Interpolation;

void interpolation_for(const ElementType *type, Interpolation *interpolation);
double monomial_at(const int exponents[3], const double at[3]);
/* Its derivative along direction d. */
double monomial_slope(const int exponents[3], int d, const double at[3]);
