/* The trees of the forest. Every rank holds all of them. They are all cubes, or all simplices. */
#pragma once
#include "partition/reference_cell.h"
#include <petscsys.h>

enum { MAX_REFINEMENT_LEVEL = 18, MAX_COARSE_CELLS = 10000000, MAX_COARSE_SIMPLICES = 30000000 };
/* Products of up to six lengths must stay far from overflow. */
static const double SHORTEST_LENGTH = 1e-30, LONGEST_LENGTH = 1e30;

enum { GROUP_NAME_BYTES = 176, NO_NUMBER = -1, NO_DIMENSION = -1 };

/* If several groups have the same name, the name means only those that come first in this order. */
typedef enum { GROUP_DECLARED, GROUP_IMPLIED, GROUP_OF_NODES, GROUP_EMPTY } GroupPrecedence;

/* A named set of cells, faces, lines or points. A part that several trees share is listed for only one of them. */
typedef struct {
  char name[GROUP_NAME_BYTES]; /* may be empty */
  int short_name;              /* the offset in `name` after the Abaqus instance's prefix */
  int64_t number;
  int dim;
  GroupPrecedence precedence;
  bool has_unmatched_members; /* the file lists members that match no part of any cell */
  bool has_inner_parts;       /* it has parts that are neither cells nor boundary faces */
  int64_t size;               /* counted in the user's elements, before any splitting or merging */
  size_t first, count;        /* the range of its sorted parts in the mesh's `members` */
} MeshGroup;

/* The edges or the corners at which several trees meet. A junction's first member belongs to its lowest tree. */
typedef struct {
  int32_t count;
  int32_t *of_tree; /* [tree][edge or corner]: the junction there, or -1 */
  int32_t *start;   /* junction j has the members start[j] .. start[j + 1] */
  int32_t *trees;
  int8_t *positions; /* the member's own number for the edge or corner; 12 more for a reversed edge */
} Junctions;

/* Where a simplex is bisected; see simplex/bisection.h. All its numbers are corners. */
typedef struct {
  uint8_t ends[2];  /* of the edge that is halved first */
  uint8_t peaks[4]; /* [face]: the corner opposite the edge at which that face is halved */
} Marking;

typedef struct {
  int dim;
  bool is_simplex, is_from_file;
  int base_level; /* the user's cells are the trees refined this often */
  int32_t tree_count, vertex_count;
  double *vertices;       /* [vertex][3] */
  int32_t *tree_vertices; /* [tree][corner] */
  int curved_degree;      /* 1 if all trees are straight */
  int32_t curved_count;
  int32_t *curved;      /* [tree]: its index in curved_nodes, or -1. NULL if all are straight */
  double *curved_nodes; /* [curved tree][equidistant node, x fastest][3] */
  /* Whether each cell of the file was split into consecutive trees, one for each of its corners, in their order. */
  bool is_split;
  /* If split, [tree][8]: a tree's corner is the center of some corners of its cell, and this has a bit for each. */
  uint8_t *spans;
  int64_t *file_numbers; /* [tree]: the file's number of the cell that it comes from. NULL for a box */

  int32_t *face_neighbors;  /* [tree][face]; a boundary face names its own tree and face */
  int8_t *neighbor_faces;   /* with their orientation; see corners_across */
  Junctions edges, corners; /* simplices have a junction at every corner, and none at the edges */
  int32_t *tree_edges;      /* of simplices, [tree][edge]: twice the edge's number, plus 1 if it is reversed */
  Marking *markings;        /* of simplices, [tree] */
  bool is_pinched;          /* some cubes touch only along an edge or at a corner; `pinched` is one such pair */
  int32_t pinched[2];

  int32_t group_count;
  MeshGroup *groups;
  TreePart *members;

  int32_t body_count; /* trees that share even one corner belong to one body */
  int32_t *bodies;    /* [tree] */
} CoarseMesh;

static inline CellType tree_type(const CoarseMesh *mesh) { return cell_type(mesh->dim, mesh->is_simplex); }

typedef struct {
  int dim;
  bool is_simplex; /* each cell is split into triangles or tetrahedra */
  int cells[3];    /* 1 beyond dim */
  double lower[3], upper[3];
  bool periodic[3];
  const bool *removed;    /* per cell, x fastest; or NULL. At least one cell stays */
  int most_merged_levels; /* if `limits_merging`: so that a restart has the trees of its checkpoint */
  bool limits_merging;
} Box;

/* Makes the trees of a box. It merges the box's cells into as few trees as still allow `refinements` more levels. */
PetscErrorCode coarse_mesh_from_box(const Box *box, int refinements, CoarseMesh *mesh);
/* Collective. Sends rank 0's mesh to the other ranks, whose meshes must be empty. */
PetscErrorCode coarse_mesh_broadcast(MPI_Comm comm, CoarseMesh *mesh);
PetscErrorCode coarse_mesh_destroy(CoarseMesh *mesh);
/* The memory of a coarse mesh, on each rank. */
double coarse_mesh_estimate_bytes(CellType type, double trees);
/* The number of trees that coarse_mesh_from_box makes. If cells are removed, it is an upper bound. */
double box_estimate_tree_count(const Box *box, int refinements);
/* Fills `bodies`, which the caller allocates, from the corner junctions. Bodies are numbered in the order of their
 * lowest trees. */
void label_bodies(CoarseMesh *mesh);

typedef struct {
  void *pointer; /* the address of the mesh's pointer to the array */
  size_t bytes;
} MeshArray;

/* Lists the mesh's arrays by index, and returns false after the last. An array's size may depend on the contents of
 * earlier arrays, so those must already be filled. */
bool coarse_mesh_array(CoarseMesh *mesh, int index, MeshArray *array);
void *mesh_array_data(MeshArray array);
void mesh_array_set_data(MeshArray array, void *content);

static inline bool is_curved(const CoarseMesh *mesh, int32_t tree) { return mesh->curved && mesh->curved[tree] >= 0; }
static inline const int32_t *vertices_of(const CoarseMesh *mesh, int32_t tree) {
  return &mesh->tree_vertices[(size_t)tree * corner_count(tree_type(mesh))];
}

/* A side is a tree's face, as an index into face_neighbors. */
static inline size_t side_of(const CoarseMesh *mesh, int32_t tree, int face) {
  return (size_t)tree * face_count(tree_type(mesh)) + face;
}

/* The nodes that define the tree's shape: its corners, unless it is curved. */
int tree_node_count(const CoarseMesh *mesh, int32_t tree);
const double *tree_node(const CoarseMesh *mesh, int32_t tree, int node);
/* The position and the tangents at a reference point of the tree. tangents[d] is the derivative along d; in 2D the
 * third is the z axis. */
void tree_point(const CoarseMesh *mesh, int32_t tree, const double at[3], double point[3]);
void tree_tangents(const CoarseMesh *mesh, int32_t tree, const double at[3], double tangents[3][3]);

static inline bool is_boundary(const CoarseMesh *mesh, int32_t tree, int face) {
  const size_t index = side_of(mesh, tree, face);
  return mesh->face_neighbors[index] == tree && mesh->neighbor_faces[index] == face;
}
bool is_boundary_part(const CoarseMesh *mesh, TreePart part);

/* For a face that is not on the boundary: across[k] is the corner of the neighbor's face that meets corner k. Returns
 * the neighbor's face. */
int corners_across(const CoarseMesh *mesh, int32_t tree, int face, int across[4]);

/* The entry of neighbor_faces for a simplex. `across` is as above. */
static inline int8_t simplex_neighbor_code(int other_face, const int across[4]) {
  return (int8_t)(other_face | across[0] << 2 | across[1] << 4);
}

/* For qsort. */
int compare_parts(const void *a, const void *b);
/* Returns the first of the group's parts in one tree. *end points past the last. */
const TreePart *group_parts_in(const CoarseMesh *mesh, int32_t group, int32_t tree, const TreePart **end);
bool group_has(const CoarseMesh *mesh, int32_t group, TreePart part);

/* Linear interpolation that is exact at both ends, and if they are equal, so that neighbors compute the same
 * coordinates. */
static inline double between(double from, double to, double fraction) {
  return fraction == 1 ? to : from + fraction * (to - from);
}

/* Interpolates values at a cell's corners, which it overwrites. */
static inline double multilinear(int dim, double values[8], const double at[3]) {
  for (int d = dim - 1; d >= 0; d--)
    for (int k = 0; k < 1 << d; k++) values[k] = between(values[k], values[k + (1 << d)], at[d]);
  return values[0];
}
