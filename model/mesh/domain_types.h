/* The coarse mesh of a problem, with the groups that its entries name. Every rank holds the same domain. */
#pragma once
#include "model/mesh/groups.h"
#include "partition/mesh.h"
#include "partition/rigid_map.h"

/* What one name in a joint's `between` stands for. */
typedef struct {
  bool is_of_cells; /* then it has all faces of those */
  int entry;        /* of `materials` or `boundaries`; or -1 if it names groups */
  GroupList *groups;
} JointSide;

enum { MOST_MAPS = 16 };

/* A seam is a face at which the mesh has been cut, so that a joint can act there. */
typedef struct {
  CoarseMesh trees;
  int32_t *labels; /* [tree]: its side of the cuts. NULL if nothing is cut */
  int map_count;
  RigidMap maps[MOST_MAPS]; /* from a periodic side to the opposite one. The first is the identity */
  int8_t *map_of_side;
} Seams;

/* It points into itself, so it must stay where it is. */
typedef struct {
  const Problem *problem;
  const CoarseMesh *uncut;  /* the mesh file's, or `box_trees` */
  const CoarseMesh *coarse; /* the same, or that of the seams */
  CoarseMesh box_trees;
  int deepest_level;                            /* that refinement may reach */
  GroupList *material_groups, *boundary_groups; /* [entry] */
  JointSide (*joint_sides)[2];                  /* [joint] */
  Seams seams;
} Domain;

/* Where a reference point of a cell lies after the problem's transform. */
static inline void domain_point(const Domain *domain, const Cell *cell, const double reference[3], double point[3]) {
  const Mesh mesh = {.coarse = domain->coarse, .dim = domain->coarse->dim};
  transformed_point(&mesh, &domain->problem->mesh.transform, cell, reference, point);
}

static inline void tree_corner(const Domain *domain, int32_t tree, int corner, double point[3]) {
  double at[3];
  corner_point(tree_type(domain->coarse), corner, at);
  domain_point(domain, &(Cell){.tree = tree}, at, point);
}

static inline bool is_seam(const Domain *domain, int32_t tree, int face) {
  return is_boundary(domain->coarse, tree, face) && !is_boundary(domain->uncut, tree, face);
}
