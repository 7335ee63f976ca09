/* The mesh as rigid pieces: trees that share faces. Pieces of one body meet at joints, and periodic sides are joints
 * too. */
#pragma once
#include "problem/problem.h"

/* Two points that move alike. */
typedef struct {
  int32_t pieces[2];
  double points[2][3];
} Joint;

typedef struct {
  int32_t count;
  int32_t *of_tree; /* pieces count in the order of their lowest trees */
  size_t joint_count;
  Joint *joints;
} Pieces;

/* The same on all ranks. Refuses sides that are periodic by anything but a shift. */
PetscErrorCode pieces_create(const Problem *problem, Pieces *pieces);
PetscErrorCode pieces_destroy(Pieces *pieces);

void tree_corner(const Problem *problem, int32_t tree, int corner, double point[3]);
