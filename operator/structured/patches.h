/* A patch is a box of equal, separable cells of one material and one phase, with no hanging node and no ghost. At
 * degrees 1 and 2 it runs as a stencil. Its nodes are numbered in rows, so that the kernel needs next to no indices. */
#pragma once
#include "operator/kernels/stencil_args.h"
#include "operator/phase.h"
#include "partition/dofs.h"

/* Which regular parts of the mesh run as patches and bricks. The first takes the patches that pay. */
typedef enum { STRUCTURE_LARGE, STRUCTURE_ALL, STRUCTURE_NONE } Structure;

typedef struct {
  int32_t first_cell;
  Phase phase;
  int cells[3];    /* along the axes of space; 1 beyond the dimension */
  double sizes[3]; /* of a cell, likewise */
  int axes[3];     /* of space, for each direction of the lattice */
  Lattice lattice;
} Patch;

typedef struct {
  int32_t count;
  Patch *list;
  int32_t *of_cell; /* the patch, or a negative number. NULL without patches */
  size_t slot_count;
  int32_t *surface;    /* [slot]: the entry */
  int32_t inner_count; /* the inner nodes of all patches are the first entries of a vector */
} Patches;

/* On the CPU, bricks are faster. */
static inline bool looks_for_patches(Structure structure, Device device, int degree) {
  return degree <= MAX_STENCIL_DEGREE &&
         (structure == STRUCTURE_ALL || (structure == STRUCTURE_LARGE && device == ON_GPU));
}

struct Region;

/* Finds the patches of regions[CELLS], and renumbers the owned DoFs for them, in `dofs` and in both regions. The new
 * array `new_entries`, if wanted, has the new place of each entry; it is NULL if nothing moved. */
PetscErrorCode patches_create(Structure structure, Device device, struct Region *regions, Dofs *dofs,
                              int32_t **new_entries);
PetscErrorCode patches_destroy(Patches *patches);
