#include "solver/algebraic/petsc_matrix.h"
#include "device/memory.h"
#include "solver/algebraic/products.h"

/* `converted` exists, and has its block size. */
static PetscErrorCode fill_petsc_matrix(const BlockMatrix *matrix, Mat converted) {
  PetscFunctionBeginUser;
  const int height = matrix->height, width = matrix->width;
  const PetscInt rows = matrix->rows.count * height;
  PetscInt *lengths[2], longest = 0, *order, *columns; /* lengths: in this rank's own columns, and in the others */
  double *values;
  PetscCall(PetscCalloc2(rows, &lengths[0], rows, &lengths[1]));
  for (PetscInt row = 0; row < rows; row++) {
    for (int64_t k = matrix->start[row / height]; k < matrix->start[row / height + 1]; k++)
      lengths[!share_has(matrix->columns, matrix->column[k])][row] += width;
    longest = PetscMax(longest, lengths[0][row] + lengths[1][row]);
  }
  PetscCall(MatSetSizes(converted, rows, matrix->columns.count * width, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(converted, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(converted, 0, lengths[0]));
  PetscCall(MatMPIAIJSetPreallocation(converted, 0, lengths[0], 0, lengths[1]));
  PetscCall(PetscFree2(lengths[0], lengths[1]));
  PetscCall(PetscMalloc3(longest, &order, longest, &columns, longest, &values));
  for (PetscInt row = 0; row < matrix->rows.count; row++) {
    const int64_t first = matrix->start[row];
    const PetscInt count = (PetscInt)(matrix->start[row + 1] - first);
    for (PetscInt k = 0; k < count; k++) order[k] = k, columns[k] = matrix->column[first + k];
    PetscCall(PetscSortIntWithArray(count, columns, order)); /* PETSc takes sorted columns fastest */
    for (int i = 0; i < height; i++) {
      for (PetscInt k = 0; k < count * width; k++) {
        columns[k] = matrix->column[first + order[k / width]] * width + k % width;
        values[k] = block_at(matrix, first + order[k / width])[i * width + k % width];
      }
      const PetscInt number = (matrix->rows.first + row) * height + i;
      PetscCall(MatSetValues(converted, 1, &number, count * width, columns, values, INSERT_VALUES));
    }
  }
  PetscCall(PetscFree3(order, columns, values));
  PetscCall(MatAssemblyBegin(converted, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(converted, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_matrix_to_petsc(const BlockMatrix *matrix, Mat *converted) {
  PetscFunctionBeginUser;
  PetscCall(MatCreate(matrix->comm, converted));
  PetscCall(MatSetBlockSizes(*converted, matrix->height, matrix->width));
  PetscCall(fill_petsc_matrix(matrix, *converted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_matrix_from_petsc(Mat matrix, BlockMatrix *converted) {
  PetscFunctionBeginUser;
  PetscInt rows, columns;
  *converted = (BlockMatrix){.comm = PetscObjectComm((PetscObject)matrix), .height = 1, .width = 1};
  PetscCall(MatGetLocalSize(matrix, &rows, &columns));
  PetscCall(share_create(converted->comm, rows, &converted->rows));
  PetscCall(share_create(converted->comm, columns, &converted->columns));
  PetscCall(memory_allocate(ON_HOST, ((size_t)rows + 1) * sizeof *converted->start, &converted->start));
  for (int copies = 0; copies < 2; copies++) {
    for (PetscInt row = 0; row < rows; row++) {
      PetscInt length;
      const PetscInt *numbers;
      const PetscScalar *values;
      PetscCall(MatGetRow(matrix, converted->rows.first + row, &length, &numbers, &values));
      if (!copies) converted->start[row + 1] = length;
      for (PetscInt k = 0; copies && k < length; k++) {
        converted->column[converted->start[row] + k] = numbers[k];
        converted->values[converted->start[row] + k] = values[k];
      }
      PetscCall(MatRestoreRow(matrix, converted->rows.first + row, &length, &numbers, &values));
    }
    if (!copies) PetscCall(block_matrix_allocate(converted));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode keep_values(Mat product) {
  (void)product;
  return PETSC_SUCCESS;
}

/* PETSc asks for the pattern and then for the values. Its AMG never asks again, so this step computes both. */
static PetscErrorCode compute_product(Mat product) {
  PetscFunctionBeginUser;
  Mat a, p;
  PetscInt coarse_block;
  BlockMatrix matrix, interpolation, restriction, coarse;
  PetscCall(MatProductGetMats(product, &a, &p, NULL));
  PetscCall(block_matrix_from_petsc(a, &matrix));
  PetscCall(block_matrix_from_petsc(p, &interpolation));
  PetscCall(block_matrix_transpose(&interpolation, &restriction));
  PetscCall(galerkin_product(&restriction, &matrix, &interpolation, &coarse));
  PetscCall(MatGetBlockSizes(p, NULL, &coarse_block));
  PetscCall(MatSetBlockSize(product, coarse_block));
  PetscCall(fill_petsc_matrix(&coarse, product));
  BlockMatrix *all[] = {&matrix, &interpolation, &restriction, &coarse};
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(all); m++) PetscCall(block_matrix_destroy(all[m]));
  PetscCall(MatSetOperation(product, MATOP_PRODUCTNUMERIC, (void (*)(void))keep_values));
  PetscCall(use_own_galerkin_products(product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Other kinds of product are left to the function that a plain matrix has. */
static PetscErrorCode choose_algorithm(Mat product) {
  PetscFunctionBeginUser;
  MatProductType type;
  PetscCall(MatProductGetType(product, &type));
  if (type == MATPRODUCT_PtAP)
    PetscFunctionReturn(MatSetOperation(product, MATOP_PRODUCTSYMBOLIC, (void (*)(void))compute_product));
  Mat plain;
  void (*choose)(void);
  PetscCall(MatCreate(PetscObjectComm((PetscObject)product), &plain));
  PetscCall(MatSetSizes(plain, 0, 0, 0, 0));
  PetscCall(MatSetType(plain, MATAIJ));
  PetscCall(MatGetOperation(plain, MATOP_PRODUCTSETFROMOPTIONS, &choose));
  PetscCall(MatDestroy(&plain));
  PetscFunctionReturn(((PetscErrorCode(*)(Mat))choose)(product));
}

/* PETSc calls the operation if both factors have the same one. Otherwise it looks for a function of this name. */
PetscErrorCode use_own_galerkin_products(Mat matrix) {
  PetscFunctionBeginUser;
  int ranks;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)matrix), &ranks));
  PetscCall(MatSetOperation(matrix, MATOP_PRODUCTSETFROMOPTIONS, (void (*)(void))choose_algorithm));
  PetscCall(PetscObjectComposeFunction((PetscObject)matrix,
                                       ranks > 1 ? "MatProductSetFromOptions_mpiaij_mpiaij_C"
                                                 : "MatProductSetFromOptions_seqaij_seqaij_C",
                                       choose_algorithm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
