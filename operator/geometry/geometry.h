/* Builds the shapes of cells and boundary faces from a mesh. */
#pragma once
#include "expression/expression.h"
#include "operator/geometry/elements.h"
#include "partition/mesh.h"

/* How the mesh's points are moved: they are scaled first, and then mapped. The cells' shapes interpolate the result
 * with polynomials of `degree`. */
typedef struct {
  double scale;
  bool has_map;
  Expression map[3];
  bool bends; /* there is a map, or the coarse cells are curved */
  int degree;
  bool is_axisymmetric; /* see Elements */
} MeshTransform;

/* Evaluates the transform exactly, and not the polynomials that interpolate it. */
void transformed_point(const Mesh *mesh, const MeshTransform *transform, const Cell *cell, const double reference[3],
                       double point[3]);

/* Collective. The caller has set the cells' degree, DoFs and masks. `nonfinite` gets a point whose image under the
 * transform is not finite, or NaN if this rank has none. */
PetscErrorCode cell_geometry_create(const Mesh *mesh, const MeshTransform *transform, Elements *cells,
                                    double nonfinite[3]);

typedef struct {
  int32_t cell;
  int face;
} CellFace;

/* Evaluates an element's own polynomial. On a hanging face or edge, that goes on beyond the element as the parent's. */
void point_of_shape(const Elements *elements, int32_t element, const double reference[3], double point[3]);
/* The position of the DoF that a cell's node names. For a hanging node, that is the parent's node. */
void dof_point(const Mesh *mesh, const MeshTransform *transform, const Elements *cells, const Rule *nodes, int32_t cell,
               int node, double point[3]);
/* The position of the DoF that a boundary face's node names, for a node on a hanging edge. */
void parent_edge_point(const Mesh *mesh, const MeshTransform *transform, const Elements *cells, CellFace side,
                       int face_node, double point[3]);

/* All of the mesh's boundary faces, listed in a new array in the order of their cells. */
PetscErrorCode boundary_geometry_create(const Mesh *mesh, const Elements *cells, CellFace **list, Elements *faces);
/* Takes the shapes and the DoFs from the cells. */
PetscErrorCode face_geometry_create(const Elements *cells, int32_t count, const CellFace *list, Elements *faces);

/* Of the edges at an element's first corner. */
double longest_first_edge(const Elements *elements, int32_t element);

/* Frees the shapes, and the DoFs and masks of faces. */
PetscErrorCode geometry_destroy(Elements *elements);

/* The memory of the shapes and material numbers of so many cells. `curved_degree` is 0 if none of them is curved. */
double geometry_estimate_bytes(CellType type, int curved_degree, double cells);

/* A new array on the host, [element][corner]. Loops that go in order read it far faster than the elements' DoFs. */
PetscErrorCode list_corner_dofs(const Elements *elements, int32_t **corners);
