#include "operator/supports/springs.h"
#include "device/memory.h"
#include "operator/matrices/element_matrix.h"
#include <omp.h>

static PetscErrorCode store_matrices(const GhostLayout *layout, const Region *region, Rule rule, int32_t count,
                                     const int32_t *faces, SpringArgs *args) {
  PetscFunctionBeginUser;
  const Basis basis = basis_of(&region->elements, rule);
  const size_t width = (size_t)args->nodes * args->components, stride = (size_t)matrix_width(&region->elements),
               bytes = bytes_of(layout, count * width * width);
  double *scratch;
  PetscCall(memory_allocate(ON_HOST, bytes, &args->matrices));
  PetscCall(PetscMalloc1(stride * stride * omp_get_max_threads(), &scratch));
#pragma omp parallel for
  for (int32_t f = 0; f < count; f++) {
    double *matrix = &scratch[stride * stride * omp_get_thread_num()];
    element_matrix(region, &basis, faces[f], matrix);
    for (size_t k = 0; k < width * width; k++)
      store_entry(layout->precision, args->matrices, f * width * width + k, matrix[k / width * stride + k % width]);
  }
  PetscCall(PetscFree(scratch));
  PetscCall(memory_move(layout->device, bytes, &args->matrices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int compare_keys(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* `keys` has each slot's node in its upper half, and the slot in its lower one. */
static PetscErrorCode list_rows(const GhostLayout *layout, int32_t count, int64_t *keys, Springs *springs) {
  PetscFunctionBeginUser;
  SpringArgs *args = &springs->args;
  int32_t **arrays[] = {&args->row_nodes, &args->row_start, &args->slots}, rows = 0;
  const size_t bytes = ((size_t)count + 1) * sizeof(int32_t);
  for (int a = 0; a < 3; a++) PetscCall(memory_allocate(ON_HOST, bytes, arrays[a]));
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  for (int32_t k = 0; k < count; k++) {
    const int32_t node = (int32_t)(keys[k] >> 32);
    args->slots[k] = (int32_t)(keys[k] & INT32_MAX);
    if (rows > 0 && args->row_nodes[rows - 1] == node) continue;
    args->row_nodes[rows] = node;
    args->row_start[rows++] = k;
    springs->owned_rows += node * args->components < layout->pattern.owned_count;
  }
  args->row_start[rows] = count;
  springs->ghost_rows = rows - springs->owned_rows;
  for (int a = 0; a < 3; a++) PetscCall(memory_move(layout->device, bytes, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode springs_create(const GhostLayout *layout, const Region *region, Rule rule, const bool *constrained,
                              Springs *springs) {
  PetscFunctionBeginUser;
  const Elements *elements = &region->elements;
  const int nodes = dofs_per_element(elements), components = components_of(elements);
  int32_t count = 0, *faces;
  int64_t *keys;
  *springs = (Springs){.args = {layout->precision, components, nodes, .first_row = 0}};
  for (int32_t e = 0; e < elements->count; e++) count += region->materials[elements->materials[e]].has_springs;
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const size_t entry_bytes = (size_t)count * nodes * components * sizeof(int32_t);
  PetscCall(PetscMalloc2(count, &faces, (size_t)count * nodes, &keys));
  PetscCall(memory_allocate(ON_HOST, entry_bytes, &springs->args.entries));
  for (int32_t e = 0, slot = 0; e < elements->count; e++)
    for (int i = 0; i < nodes && region->materials[elements->materials[e]].has_springs; i++, slot++) {
      const int32_t node = elements->dofs[(size_t)e * nodes + i];
      faces[slot / nodes] = e;
      keys[slot] = (int64_t)node << 32 | slot;
      for (int32_t c = 0, entry = node * components; c < components; c++, entry++)
        springs->args.entries[slot * components + c] = constrained[entry] ? -1 - entry : entry;
    }
  PetscCall(memory_move(layout->device, entry_bytes, &springs->args.entries));
  PetscCall(list_rows(layout, count * nodes, keys, springs));
  PetscCall(store_matrices(layout, region, rule, count, faces, &springs->args));
  PetscCall(PetscFree2(faces, keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode springs_add(const Springs *springs, SpringRows rows, bool reads_constrained, const GhostedVector *src,
                           GhostedVector *dst) {
  PetscFunctionBeginUser;
  const int32_t count = rows == OWNED_ROWS ? springs->owned_rows : springs->ghost_rows;
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  SpringArgs args = springs->args;
  args.first_row = rows == OWNED_ROWS ? 0 : springs->owned_rows;
  args.reads_constrained = reads_constrained;
  args.src = src->entries, args.dst = dst->entries;
  RUN_LOOP(dst->layout->device, add_spring_row, (size_t)count * args.components, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode springs_destroy(Device device, Springs *springs) {
  PetscFunctionBeginUser;
  SpringArgs *args = &springs->args;
  void *arrays[] = {&args->row_nodes, &args->row_start, &args->slots, &args->entries, &args->matrices};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(device, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
