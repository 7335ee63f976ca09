/* The patches as an operator runs them. Those that share a node differ in color, and each color of each phase is one
 * launch, ahead of that phase's cells. Private to operator/. */
#pragma once
#include "operator/region.h"

enum { PATCH_COLORS = 16 };

/* One apply. */
typedef struct {
  GhostedVector *src, *dst;
  uint32_t zero_flags;
  const StepArgs *step; /* or NULL */
} Product;

typedef struct {
  const GhostLayout *layout;
  const Region *cells; /* during set-up */
  StencilKernel *kernel;
  Tiling tiling;
  int8_t *colors; /* [patch]; negative if it is left to the cell kernel */
  size_t first_sweep[PHASE_COUNT * PATCH_COLORS + 1];
  StencilArgs args;
  void *workspace;     /* on the host */
  int32_t inner_count; /* the first entries, which only tiles write */
  int64_t cell_count;
  size_t bytes;
} Tiles;

/* Zeroed tiles have no patches. */
PetscErrorCode tiles_create(const GhostLayout *layout, const Region *cells, const Rule *rule, const bool *constrained,
                            Tiles *tiles);
/* In the order of the phases. `written` has a flag for each entry that an earlier launch adds to, and gains this
 * phase's. Without it, everything on the surfaces is added. */
PetscErrorCode tiles_prepare_phase(Tiles *tiles, Phase phase, const bool *constrained, bool *written);
/* Reads the materials again. */
PetscErrorCode tiles_update(Tiles *tiles);
PetscErrorCode tiles_destroy(Tiles *tiles);

PetscErrorCode tiles_apply(Tiles *tiles, Phase phase, const Product *product);

static inline bool is_tiled(const Tiles *tiles, int32_t cell) {
  const int32_t patch = tiles->kernel ? tiles->cells->patches.of_cell[cell] : -1;
  return patch >= 0 && tiles->colors[patch] >= 0;
}
