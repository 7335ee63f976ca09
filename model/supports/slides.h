/* The faces that slide, and what they ask of their nodes. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"
#include "operator/supports/loops.h"

/* The normals that the faces around a node have in common: one, or at a crease two or three. */
typedef struct {
  int count;
  double directions[3][3], weights[3]; /* the eigenvectors and values of the sum of the faces' n n^T */
  double spread;                       /* the mean square of the angle by which the faces miss those directions */
} NodeNormals;

/* A zeroed one is empty. The lists are in the order of the nodes, so the owned ones come first. */
typedef struct {
  bool has_any; /* on any rank */
  int32_t count, owned_count;
  NodeNormals *normals;
  SlidingNode *nodes; /* the parts of those normals that the fixed components leave open */
} Slides;

/* Collective. The vector is on the host. Where a fixed component would push a node through its face, the node's other
 * components get the value that makes up for it. */
PetscErrorCode slides_create(const Region *faces, GhostPattern node_pattern, const bool *constrained,
                             GhostedVector *fixed_values, Slides *slides);
PetscErrorCode slides_destroy(Slides *slides);
/* Makes up for the fixed components again, after their values have changed. */
void slides_meet_fixed_values(const Slides *slides, int components, const bool *constrained, double *fixed_values);

typedef struct {
  double angle, at[3];
} Kink;

/* Collective, but the result is this rank's. Of the faces that slide or have only normal springs; a crease does not
 * count. */
PetscErrorCode find_largest_kink(MPI_Comm comm, const Region *faces, GhostPattern node_pattern, Kink *kink);

/* The position of a node in the lists, or -1. */
int32_t find_sliding_node(const Slides *slides, int32_t node);
/* Takes the slide's force out of the node's reactions. Each face then has the force n (n . pull) of it. */
void split_off_slide_force(const Slides *slides, int32_t index, int components, double *reactions, double pull[3]);
