#include "operator/supports/face_rows.h"
#include "device/memory.h"

static int compare_keys(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* `keys` has each slot's node in its upper half, and the slot in its lower one. */
static PetscErrorCode list_rows(const GhostLayout *layout, int32_t count, int64_t *keys, FaceRows *rows) {
  PetscFunctionBeginUser;
  int32_t **arrays[] = {&rows->row_nodes, &rows->row_start, &rows->slots}, row_count = 0;
  const size_t bytes = ((size_t)count + 1) * sizeof(int32_t);
  for (int a = 0; a < 3; a++) PetscCall(memory_allocate(ON_HOST, bytes, arrays[a]));
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  for (int32_t k = 0; k < count; k++) {
    const int32_t node = (int32_t)(keys[k] >> 32);
    rows->slots[k] = (int32_t)(keys[k] & INT32_MAX);
    if (row_count > 0 && rows->row_nodes[row_count - 1] == node) continue;
    rows->row_nodes[row_count] = node;
    rows->row_start[row_count++] = k;
    rows->owned_rows += node * rows->components < layout->pattern.owned_count;
  }
  rows->row_start[row_count] = count;
  rows->ghost_rows = row_count - rows->owned_rows;
  for (int a = 0; a < 3; a++) PetscCall(memory_move(layout->device, bytes, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode face_rows_create(const GhostLayout *layout, const Region *region, bool (*takes_part)(const Material *),
                                const bool *constrained, int32_t *count, int32_t **faces, FaceRows *rows) {
  PetscFunctionBeginUser;
  const Elements *elements = &region->elements;
  const int nodes = dofs_per_element(elements), components = components_of(elements);
  int64_t *keys;
  *rows = (FaceRows){.components = components, .nodes = nodes};
  *count = 0;
  *faces = NULL;
  for (int32_t e = 0; e < elements->count; e++) *count += takes_part(&region->materials[elements->materials[e]]);
  if (*count == 0) PetscFunctionReturn(PETSC_SUCCESS);

  const size_t entry_bytes = (size_t)*count * nodes * components * sizeof(int32_t);
  PetscCall(PetscMalloc1(*count, faces));
  PetscCall(PetscMalloc1((size_t)*count * nodes, &keys));
  PetscCall(memory_allocate(ON_HOST, entry_bytes, &rows->entries));
  for (int32_t e = 0, slot = 0; e < elements->count; e++)
    for (int i = 0; i < nodes && takes_part(&region->materials[elements->materials[e]]); i++, slot++) {
      const int32_t node = elements->dofs[(size_t)e * nodes + i];
      (*faces)[slot / nodes] = e;
      keys[slot] = (int64_t)node << 32 | slot;
      for (int32_t c = 0, entry = node * components; c < components; c++, entry++)
        rows->entries[slot * components + c] = constrained[entry] ? -1 - entry : entry;
    }
  PetscCall(memory_move(layout->device, entry_bytes, &rows->entries));
  PetscCall(list_rows(layout, *count * nodes, keys, rows));
  PetscCall(PetscFree(keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode face_rows_destroy(Device device, FaceRows *rows) {
  PetscFunctionBeginUser;
  void *arrays[] = {&rows->row_nodes, &rows->row_start, &rows->slots, &rows->entries};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(device, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
