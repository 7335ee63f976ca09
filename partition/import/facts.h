/* What the import learns about a mesh file, for reports and warnings. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the file's cells are split into. Left open, it is cubes unless the file has pyramids or collapsed cells. */
typedef enum { CHOICE_OPEN, CHOICE_CUBES, CHOICE_SIMPLICES } ElementChoice;

typedef struct {
  char name[128]; /* "cell 12" */
  double at[3];
} NotedCell;

/* Periodic sides: the copy is the source turned by `degrees` about an axis through the origin, and then shifted. */
typedef struct {
  double degrees, shift[3];
  int64_t pairs; /* of the trees' faces */
} PeriodicJoin;

/* The parts that METIS divided the cells into, which decide their order. Another build of METIS may find other parts,
 * so a checkpoint keeps them. A run is a stretch of cells along the Z curve that are in one part. */
typedef struct {
  int32_t part, length;
} PartRun;

typedef struct {
  size_t run_count;
  PartRun *runs;
} CellOrder;

enum { MAX_CELL_TYPES = 16, MAX_NOTED_JOINS = 12 };

/* What the file holds, in its own coordinates. */
typedef struct {
  int type_count;
  struct {
    char name[8];
    int64_t count;
  } types[MAX_CELL_TYPES];
  int64_t mirrored_count;
  int64_t cell_count, simplex_count; /* the latter are triangles or tetrahedra already */

  bool is_split, has_collapsed_cells, is_axisymmetric;
  double lower[3], upper[3], shortest_edge;
  double part_counts[4]; /* the distinct vertices, edges, faces and cells of the trees */
  NotedCell worst;
  double worst_quality; /* the least scaled Jacobian: 1 for a cube or a regular simplex, 0 if flat */
  int join_count;
  PeriodicJoin joins[MAX_NOTED_JOINS];
  bool has_unconnected_contact;
  NotedCell touching[2]; /* two cells that touch without sharing nodes */
  double overlap_share;  /* the largest share of a body that lies in others */
  NotedCell overlapping;
  int64_t left_out_count; /* shells, beams, springs and the like */
  int64_t surplus_count;  /* elements that list more nodes than they have */
  int64_t untangled_count;
  double largest_move; /* of a node, to untangle a cell */
  NotedCell untangled;
} MeshFacts;
