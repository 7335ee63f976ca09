/* Numbers the DoFs for the patches: all inner nodes, then the surfaces in the order of their slots, then the rest in
 * the order that they had. */
#include "operator/structured/patches.h"
#include "operator/structured/patch_search.h"

enum { UNNUMBERED = -1 };

/* Records the nodes of one cell. So that each node is recorded once, a cell leaves out its upper faces, except at
 * the end of the patch. */
static void list_cell(const Elements *cells, const Patch *patch, int32_t cell, const int at[3], Patches *patches,
                      int32_t *new_entries) {
  const Lattice *lattice = &patch->lattice;
  const int degree = cells->degree;
  const int32_t *dofs = &cells->dofs[(size_t)cell * dofs_per_element(cells)];
  int counts[3], strides[3];
  for (int d = 0; d < 3; d++) {
    counts[d] = lattice->nodes[d] == 1 ? 1 : degree + (at[d] == patch->cells[patch->axes[d]] - 1);
    strides[d] = integer_power(degree + 1, patch->axes[d]);
  }
  for (int j = 0; j < counts[1]; j++)
    for (int i = 0; i < counts[0]; i++) {
      const int x = at[0] * degree + i, y = at[1] * degree + j;
      const NodeLine line = node_line(lattice, x, y);
      for (int k = 0, z = at[2] * degree; k < counts[2]; k++, z++) {
        const int32_t dof = dofs[i * strides[0] + j * strides[1] + k * strides[2]];
        const uint32_t position =
            is_end(lattice, z) ? (uint32_t)end_slot(lattice, x, y, z) : line.start + z * line.stride;
        if (is_end(lattice, z) || line.is_side)
          patches->surface[lattice->first_slot + position] = dof;
        else
          new_entries[dof] = (int32_t)position;
      }
    }
}

static void list_patch(const Elements *cells, Links *links, const Patch *patch, Patches *patches,
                       int32_t *new_entries) {
  const int *axes = patch->axes;
#pragma omp parallel
  {
    int32_t first = patch->first_cell;
    int reached = 0;
#pragma omp for schedule(static)
    for (int layer = 0; layer < patch->cells[axes[2]]; layer++) {
      first = walk(links, first, axes[2], layer - reached);
      reached = layer;
      for (int32_t row = 0, start = first; row < patch->cells[axes[1]]; row++, start = links[start][axes[1]])
        for (int32_t i = 0, cell = start; i < patch->cells[axes[0]]; i++, cell = links[cell][axes[0]])
          list_cell(cells, patch, cell, (int[]){i, row, layer}, patches, new_entries);
    }
  }
}

static PetscErrorCode compute_numbering(Region *region, Links *links, int32_t length, int32_t *new_entries) {
  PetscFunctionBeginUser;
  Patches *patches = &region->patches;
  for (Patch *patch = patches->list; patch < patches->list + patches->count; patch++) {
    patch->lattice.first_entry = patches->inner_count;
    patch->lattice.first_slot = patches->slot_count;
    patches->inner_count += inner_plane_nodes(&patch->lattice) * inner_nodes(&patch->lattice, 2);
    patches->slot_count += (size_t)list_length(&patch->lattice);
  }
  PetscCall(PetscCalloc1(patches->slot_count, &patches->surface));
  memset(new_entries, UNNUMBERED, (size_t)length * sizeof *new_entries);
  int32_t next = patches->inner_count;
  for (const Patch *patch = patches->list; patch < patches->list + patches->count; patch++) {
    list_patch(&region->elements, links, patch, patches, new_entries);
    int32_t *surface = &patches->surface[patch->lattice.first_slot];
    for (int slot = 0; slot < slot_count(&patch->lattice); slot++) {
      if (new_entries[surface[slot]] == UNNUMBERED) new_entries[surface[slot]] = next++;
      surface[slot] = new_entries[surface[slot]];
    }
  }
  for (int32_t i = 0; i < length; i++) /* keeping the order leaves the ghosts where they are */
    if (new_entries[i] == UNNUMBERED) new_entries[i] = next++;
  PetscCheck(next == length, PETSC_COMM_SELF, PETSC_ERR_PLIB, "the patches overlap");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void renumber(const int32_t *new_entries, size_t count, int32_t *entries) {
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) entries[i] = new_entries[entries[i]];
}

PetscErrorCode patches_create(Structure structure, Device device, Region *regions, Dofs *dofs, int32_t **wanted) {
  PetscFunctionBeginUser;
  Region *cells = &regions[CELLS];
  const GhostPattern pattern = ghost_pattern_of(dofs);
  const int32_t length = dofs->owned_count + dofs->ghost_count;
  Links *links = NULL;
  int32_t *new_entries = NULL;
  cells->patches = (Patches){0};
  if (!cells->elements.is_simplex && looks_for_patches(structure, device, cells->elements.degree))
    PetscCall(search_patches(structure, cells, &pattern, &links));
  if (cells->patches.count > 0) {
    PetscCall(PetscMalloc1(length, &new_entries));
    PetscCall(compute_numbering(cells, links, length, new_entries));
    for (const Region *region = regions; region < regions + REGION_COUNT; region++)
      renumber(new_entries, (size_t)region->elements.count * dofs_per_element(&region->elements),
               region->elements.dofs);
    renumber(new_entries, (size_t)dofs->export_start[dofs->neighbor_count], dofs->exports);
  }
  PetscCall(PetscFree(links));
  if (wanted) *wanted = new_entries;
  if (!wanted) PetscCall(PetscFree(new_entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode patches_destroy(Patches *patches) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(patches->list));
  PetscCall(PetscFree(patches->of_cell));
  PetscCall(PetscFree(patches->surface));
  *patches = (Patches){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
