/* A patch is a box of equal, separable cells with one material and one phase, and with no hanging node and no ghost. At
 * degrees 1 and 2 it runs as a stencil. Its nodes are numbered in rows, so that the kernel reads almost no indices. */
#pragma once
#include "operator/kernels/stencil_args.h"
#include "operator/phase.h"

typedef struct {
  int32_t first_cell;
  Phase phase;
  int cells[3];    /* along the axes of space; 1 beyond the dimension */
  double sizes[3]; /* the lengths of one cell along the same axes */
  int axes[3];     /* the axis of space for each direction of the lattice */
  Lattice lattice;
} Patch;

typedef struct {
  int32_t count;
  Patch *list;
  int32_t *of_cell; /* [cell]: its patch, or a negative number. NULL if there are no patches */
  size_t slot_count;
  int32_t *surface;    /* [slot]: the entry */
  int32_t inner_count; /* the inner nodes of all patches are the first entries of a vector */
} Patches;
