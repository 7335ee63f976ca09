#include "operator/supports/springs.h"
#include "device/memory.h"
#include "operator/matrices/element_matrix.h"
#include <omp.h>

static PetscErrorCode store_matrices(const GhostLayout *layout, const Region *region, Rule rule, int32_t count,
                                     const int32_t *faces, SpringArgs *args) {
  PetscFunctionBeginUser;
  const Basis basis = basis_of(&region->elements, rule);
  const size_t width = (size_t)args->rows.nodes * args->rows.components,
               stride = (size_t)matrix_width(&region->elements), bytes = bytes_of(layout, count * width * width);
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

static bool is_sprung(const Material *material) { return material->has_springs; }

PetscErrorCode springs_create(const GhostLayout *layout, const Region *region, Rule rule, const bool *constrained,
                              Springs *springs) {
  PetscFunctionBeginUser;
  int32_t count, *faces;
  *springs = (Springs){.precision = layout->precision};
  PetscCall(face_rows_create(layout, region, is_sprung, constrained, &count, &faces, &springs->rows));
  if (count > 0) PetscCall(store_matrices(layout, region, rule, count, faces, springs));
  PetscCall(PetscFree(faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode springs_add(const Springs *springs, RowKind kind, bool reads_constrained, const GhostedVector *src,
                           GhostedVector *dst) {
  PetscFunctionBeginUser;
  const size_t count = entries_in_rows(&springs->rows, kind);
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  SpringArgs args = *springs;
  args.first_row = first_row_of(&args.rows, kind);
  args.reads_constrained = reads_constrained;
  args.src = src->entries, args.dst = dst->entries;
  RUN_LOOP(dst->layout->device, add_spring_row, count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode springs_destroy(Device device, Springs *springs) {
  PetscFunctionBeginUser;
  PetscCall(face_rows_destroy(device, &springs->rows));
  PetscCall(memory_free(device, &springs->matrices));
  PetscFunctionReturn(PETSC_SUCCESS);
}
