#include "solver/algebraic/joint_matrix.h"
#include "operator/joints/link_matrices.h"
#include "solver/algebraic/products.h"

typedef struct {
  const Joints *joints;
  LinkMatrices matrices;
} Factor;

/* Returns NULL if all of the slot's components are left out, or if the blocks are only counted. */
static double *block_of_slot(const PetscInt *numbers, int components, RowSum *sum) {
  for (int c = 0; c < components; c++) {
    if (numbers[c] < 0) continue;
    const size_t place = place_in_row(sum, numbers[c] / components);
    return sum->values ? &sum->values[place * components * components] : NULL;
  }
  return NULL;
}

/* A row is one mode of R1 or R2. */
static void build_factor_row(const void *context, PetscInt row, RowSum *sum) {
  const Factor *factor = context;
  const LinkMatrices *matrices = &factor->matrices;
  const int size = matrices->components, nodes = matrices->cell_nodes, mode = (int)(row % (2 * matrices->modes));
  const size_t link = (size_t)row / (2 * (size_t)matrices->modes);
  for (int node = 0; node < nodes; node++) {
    const PetscInt *numbers = &matrices->numbers[(link * nodes + node) * size];
    double *block = block_of_slot(numbers, size, sum);
    for (int k = 0; block && k < size * size; k++)
      if (numbers[k % size] >= 0)
        block[k] += matrices->own[(((size_t)row * size + k / size) * nodes + node) * size + k % size];
  }
  const RigidMap *map = &factor->joints->maps[size > 1 ? factor->joints->links[link].map : 0];
  for (size_t slot = (size_t)matrices->partner_start[link];
       mode < matrices->modes && slot < (size_t)matrices->partner_start[link + 1]; slot++) {
    const PetscInt *numbers = &matrices->numbers[(matrices->own_slots + slot) * size];
    double *block = block_of_slot(numbers, size, sum);
    for (int k = 0; block && k < size * size; k++)
      if (numbers[k % size] >= 0)
        block[k] += matrices->partners[slot * matrices->modes + mode] * map->turn[k % size][k / size];
  }
}

/* The context is the two matrices. */
static void build_sum_row(const void *context, PetscInt row, RowSum *sum) {
  for (const BlockMatrix *term = context; term < (const BlockMatrix *)context + 2; term++)
    for (int64_t k = term->start[row]; k < term->start[row + 1]; k++) {
      const size_t first = place_in_row(sum, term->column[k]) * block_size(term);
      for (int j = 0; sum->values && j < block_size(term); j++) sum->values[first + j] += block_at(term, k)[j];
    }
}

PetscErrorCode add_joints_to_matrix(const Region regions[REGION_COUNT], const PetscInt *numbers,
                                    const BlockMatrix *interpolation, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  Factor factor = {.joints = regions[FACES].joints};
  if (!factor.joints) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(link_matrices_create(regions, numbers, &factor.matrices));
  const int size = factor.matrices.components, modes = factor.matrices.modes;
  BlockMatrix rows = {matrix->comm, size, size, .columns = interpolation ? interpolation->rows : matrix->columns};
  PetscCall(share_create(matrix->comm, 2 * modes * factor.matrices.link_count, &rows.rows));
  PetscCall(block_matrix_build(build_factor_row, &factor, &rows));
  PetscCall(link_matrices_destroy(&factor.matrices));
  if (interpolation) {
    BlockMatrix on_fine_nodes = rows;
    PetscCall(block_matrix_multiply(&on_fine_nodes, interpolation, &rows));
    PetscCall(block_matrix_destroy(&on_fine_nodes));
  }
  BlockMatrix transpose, terms[2] = {*matrix};
  PetscCall(block_matrix_transpose(&rows, &transpose));
  for (PetscInt first = modes; first < rows.rows.count; first += 2 * modes) /* the energy of R2 is negative */
    for (double *value = block_at(&rows, rows.start[first]); value < block_at(&rows, rows.start[first + modes]);
         value++)
      *value = -*value;
  PetscCall(block_matrix_multiply(&transpose, &rows, &terms[1]));
  PetscCall(block_matrix_destroy(&transpose));
  PetscCall(block_matrix_destroy(&rows));
  *matrix =
      (BlockMatrix){matrix->comm, matrix->height, matrix->width, .rows = matrix->rows, .columns = matrix->columns};
  PetscCall(block_matrix_build(build_sum_row, terms, matrix));
  for (int k = 0; k < 2; k++) PetscCall(block_matrix_destroy(&terms[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
