/* Runs the patches in an apply, cut into tiles for the stencil kernel. Patches that share a node have different
 * colors. Each color of each phase is one launch, which comes before that phase's cells. Private to operator/. */
#pragma once
#include "operator/region.h"

enum { PATCH_COLORS = 16 };

/* The operands of one apply. */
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
  int32_t inner_count; /* the number of leading entries of a vector that only tiles write */
  int64_t cell_count;
  size_t bytes;
} Tiles;

/* A Tiles that is all zero is valid too, and has no patches. */
PetscErrorCode tiles_create(const GhostLayout *layout, const Region *cells, const Rule *rule, const bool *constrained,
                            Tiles *tiles);
/* Uploads the indices of one phase's patches. Call it for the phases in order. `written` flags the entries that
 * earlier launches add to, and gets this phase's entries too. If it is NULL, no write on a patch's surface counts as
 * the first. */
PetscErrorCode tiles_prepare_phase(Tiles *tiles, Phase phase, const bool *constrained, bool *written);
/* Reads the materials again. */
PetscErrorCode tiles_update(Tiles *tiles);
PetscErrorCode tiles_destroy(Tiles *tiles);

PetscErrorCode tiles_apply(Tiles *tiles, Phase phase, const Product *product);

static inline bool is_tiled(const Tiles *tiles, int32_t cell) {
  const int32_t patch = tiles->kernel ? tiles->cells->patches.of_cell[cell] : -1;
  return patch >= 0 && tiles->colors[patch] >= 0;
}
