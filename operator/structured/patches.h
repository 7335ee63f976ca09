/* Finds the patches of a mesh, and numbers its DoFs for them. patch_list.h says what a patch is. */
#pragma once
#include "operator/region.h"
#include "operator/settings.h"
#include "partition/dofs.h"

/* By default the CPU uses no patches, because bricks are faster there. */
static inline bool looks_for_patches(Structure structure, Device device, int degree) {
  return degree <= MAX_STENCIL_DEGREE &&
         (structure == STRUCTURE_ALL || (structure == STRUCTURE_LARGE && device == ON_GPU));
}

/* Finds the patches of regions[CELLS], and renumbers the owned DoFs for them, in `dofs` and in both regions. Unless
 * `new_entries` is NULL, it gets a new array with the new number of each entry, or NULL if nothing was renumbered. */
PetscErrorCode patches_create(Structure structure, Device device, Region *regions, Dofs *dofs, int32_t **new_entries);
PetscErrorCode patches_destroy(Patches *patches);
