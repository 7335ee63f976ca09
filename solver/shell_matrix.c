#include "solver/shell_matrix.h"
#include "device/memory.h"
#include "solver/petsc_vector.h"

typedef struct {
  Operator *op;
  const GhostLayout *layout;
  const GhostedVector *diagonal;
  GhostedVector src_copy, dst_copy; /* created when a vector of another type is first multiplied */
} Shell;

static size_t owned_bytes(const Shell *shell) { return (size_t)shell->layout->pattern.owned_count * sizeof(double); }

static PetscErrorCode as_ghosted_vector(const Shell *shell, Vec vec, GhostedVector *copy, GhostedVector **ghosted) {
  PetscFunctionBeginUser;
  *ghosted = petsc_vector_inside(vec, shell->layout);
  if (*ghosted) PetscFunctionReturn(PETSC_SUCCESS);
  if (!copy->values) PetscCall(vector_create(shell->layout, copy));
  *ghosted = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode store_result(const Shell *shell, const GhostedVector *result, Vec vec) {
  PetscFunctionBeginUser;
  GhostedVector *inside = petsc_vector_inside(vec, shell->layout);
  if (inside) {
    if (inside != result) PetscCall(vector_copy(result, inside));
    PetscFunctionReturn(petsc_vector_changed(vec));
  }
  PetscScalar *array;
  PetscCall(VecGetArrayWrite(vec, &array));
  PetscCall(memory_transfer(shell->layout->device, array, result->values, owned_bytes(shell)));
  PetscCall(VecRestoreArrayWrite(vec, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode multiply(Mat matrix, Vec x, Vec y) {
  PetscFunctionBeginUser;
  Shell *shell;
  GhostedVector *src, *dst;
  PetscCall(MatShellGetContext(matrix, &shell));
  PetscCall(as_ghosted_vector(shell, x, &shell->src_copy, &src));
  PetscCall(as_ghosted_vector(shell, y, &shell->dst_copy, &dst));
  if (src == &shell->src_copy) {
    const PetscScalar *array;
    PetscCall(VecGetArrayRead(x, &array));
    PetscCall(memory_transfer(shell->layout->device, src->values, array, owned_bytes(shell)));
    PetscCall(VecRestoreArrayRead(x, &array));
  }
  PetscCall(operator_apply(shell->op, src, dst));
  PetscCall(store_result(shell, dst, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_diagonal(Mat matrix, Vec diagonal) {
  PetscFunctionBeginUser;
  Shell *shell;
  PetscCall(MatShellGetContext(matrix, &shell));
  PetscCall(store_result(shell, shell->diagonal, diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_vectors(Mat matrix, Vec *right, Vec *left) {
  PetscFunctionBeginUser;
  Shell *shell;
  PetscCall(MatShellGetContext(matrix, &shell));
  if (right) PetscCall(petsc_vector_create(shell->layout, right));
  if (left) PetscCall(petsc_vector_create(shell->layout, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(Mat matrix) {
  PetscFunctionBeginUser;
  Shell *shell;
  PetscCall(MatShellGetContext(matrix, &shell));
  PetscCall(vector_destroy(&shell->src_copy));
  PetscCall(vector_destroy(&shell->dst_copy));
  PetscCall(PetscFree(shell));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode shell_matrix_create(Operator *op, const GhostedVector *diagonal, Mat *matrix) {
  PetscFunctionBeginUser;
  Shell *shell;
  PetscCall(PetscNew(&shell));
  *shell = (Shell){.op = op, .layout = operator_layout(op), .diagonal = diagonal};
  const PetscInt rows = shell->layout->pattern.owned_count;
  PetscCall(MatCreateShell(shell->layout->comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, shell, matrix));
  PetscCall(MatShellSetOperation(*matrix, MATOP_MULT, (void (*)(void))multiply));
  PetscCall(MatShellSetOperation(*matrix, MATOP_MULT_TRANSPOSE, (void (*)(void))multiply));
  if (diagonal) PetscCall(MatShellSetOperation(*matrix, MATOP_GET_DIAGONAL, (void (*)(void))get_diagonal));
  PetscCall(MatShellSetOperation(*matrix, MATOP_CREATE_VECS, (void (*)(void))create_vectors));
  PetscCall(MatShellSetOperation(*matrix, MATOP_DESTROY, (void (*)(void))destroy));
  PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode shell_matrix_drop_symmetry(Mat matrix) {
  PetscFunctionBeginUser;
  PetscCall(MatShellSetOperation(matrix, MATOP_MULT_TRANSPOSE, NULL));
  PetscCall(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
