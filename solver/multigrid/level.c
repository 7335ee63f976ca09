#include "solver/multigrid/level.h"
#include "device/memory.h"
#include "solver/lines/proportions.h"
#include "solver/smoother/recurrence.h"

static const double STRETCH_OF_ROTATIONS = 4;

PetscErrorCode level_create(MPI_Comm comm, Hardware hardware, GhostPattern pattern, int degree,
                            SmootherSetUp *set_up_smoother, Level *level) {
  PetscFunctionBeginUser;
  int64_t sums[2] = {pattern.owned_count, pattern.owned_count > 0};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT64_T, MPI_SUM, comm));
  *level =
      (Level){.degree = degree, .size = sums[0], .ranks_with_dofs = (int)sums[1], .set_up_smoother = set_up_smoother};
  PetscCall(ghost_layout_create(comm, hardware, FP32, pattern, &level->layout));
  PetscCall(vector_create(&level->layout, &level->rhs));
  PetscCall(vector_create(&level->layout, &level->solution));
  PetscCall(vector_create(&level->layout, &level->product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_destroy(Level *level) {
  PetscFunctionBeginUser;
  GhostedVector *vectors[] = {&level->rhs, &level->solution, &level->product};
  SparseMatrix *matrices[] = {&level->matrix, &level->prolongation, &level->restriction};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_destroy(vectors[v]));
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(matrices); m++) PetscCall(sparse_destroy(matrices[m]));
  PetscCall(smoother_destroy(level->smoother));
  PetscCall(transfer_destroy(level->transfer));
  PetscCall(operator_destroy(level->op));
  PetscCall(ghost_layout_destroy(&level->layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SystemMatrix matrix_of(Level *level) { return (SystemMatrix){level->op, &level->matrix}; }

/* Frees the diagonal, which is FP64 and zero at constrained DoFs. */
static PetscErrorCode add_smoother(Level *level, GhostedVector *diagonal, CellHints hints) {
  return level->set_up_smoother(matrix_of(level), diagonal, hints, &level->product, &level->smoother);
}

static PetscErrorCode find_hints(const Level *level, const LevelSpace *space, CellHints *hints) {
  PetscFunctionBeginUser;
  Proportions proportions;
  PetscInt *numbers;
  int32_t owned_count;
  PetscCall(proportions_measure(&space->mesh, space->regions, &proportions));
  *hints = (CellHints){.stretch = proportions.stretch};
  if (!proportions.wants_lines) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(space_number(space, false, &numbers, &owned_count));
  GhostedVector of_joints = {0};
  if (operator_coupling(level->op)) PetscCall(vector_create(&space->layout, &of_joints));
  PetscCall(coupling_add_diagonal(operator_coupling(level->op), &of_joints));
  PetscCall(lines_create(&level->layout, space->regions, numbers, of_joints.values, &hints->lines));
  PetscCall(vector_destroy(&of_joints));
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_add_operator(Level *level, const LevelSpace *space, OperatorSettings settings,
                                  GhostedVector *known_diagonal) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = &level->layout;
  GhostLayout fp64_layout;
  GhostedVector diagonal;
  CellHints hints;
  settings.no_integrals = known_diagonal != NULL;
  PetscCall(operator_create(layout, settings, REGION_COUNT, space->regions, space->constrained, &level->op));
  PetscCall(find_hints(level, space, &hints));
  if (known_diagonal) {
    PetscCall(operator_finish_setup(level->op));
    PetscFunctionReturn(add_smoother(level, known_diagonal, hints));
  }
  PetscCall(ghost_layout_create(layout->comm, hardware_of(layout), FP64, layout->pattern, &fp64_layout));
  PetscCall(vector_create(&fp64_layout, &diagonal));
  PetscCall(operator_diagonal(level->op, &diagonal));
  PetscCall(set_constrained_values(level->op, 0, &diagonal));
  PetscCall(operator_finish_setup(level->op));
  PetscCall(add_smoother(level, &diagonal, hints));
  PetscCall(ghost_layout_destroy(&fp64_layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_add_matrix(Level *level, const BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = &level->layout;
  GhostLayout fp64_layout;
  GhostedVector diagonal;
  const int size = matrix->height;
  PetscCall(sparse_create(matrix, layout, FP32, &level->matrix));
  PetscCall(ghost_layout_create(layout->comm, hardware_of(layout), FP64, layout->pattern, &fp64_layout));
  double *entries;
  PetscCall(PetscMalloc1(local_length(layout), &entries));
#pragma omp parallel for
  for (PetscInt row = 0; row < matrix->rows.count; row++)
    for (int i = 0; i < size; i++) entries[row * size + i] = diagonal_block(matrix, row)[i * size + i];
  PetscCall(vector_create(&fp64_layout, &diagonal));
  PetscCall(memory_transfer(layout->device, diagonal.values, entries, local_length(layout) * sizeof *entries));
  PetscCall(PetscFree(entries));
  /* Rotations and displacements nearly stand in for each other, which slows a smoother as stretched cells do. */
  PetscCall(add_smoother(level, &diagonal, (CellHints){.stretch = level->has_rotations ? STRETCH_OF_ROTATIONS : 0}));
  PetscCall(ghost_layout_destroy(&fp64_layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_presmooth(Level *level) {
  if (!level->smoother) return vector_zero(&level->solution);
  return smoother_apply(level->smoother, &level->rhs, START_FROM_ZERO, &level->solution);
}

PetscErrorCode level_postsmooth(Level *level) {
  if (!level->smoother) return PETSC_SUCCESS;
  return smoother_apply(level->smoother, &level->rhs, START_FROM_SOLUTION, &level->solution);
}

PetscErrorCode level_restrict_residual(Level *level, Level *coarse) {
  PetscFunctionBeginUser;
  if (level->transfer) {
    if (level->op) PetscCall(system_matrix_multiply(matrix_of(level), &level->solution, &level->product));
    PetscFunctionReturn(restrict_residual(level->transfer, &level->rhs, &level->product, &coarse->rhs));
  }
  const StepArgs residual = {.rhs = level->rhs.singles, .next = level->product.singles};
  if (level->op) {
    PetscCall(system_matrix_multiply(matrix_of(level), &level->solution, &level->product));
    PetscCall(add_singles(&level->rhs, -1, &level->product, &level->product));
  } else {
    PetscCall(sparse_multiply(&level->matrix, &level->solution, SPARSE_RESIDUAL, residual));
  }
  PetscCall(
      sparse_multiply(&level->restriction, &level->product, SPARSE_ASSIGN, (StepArgs){.next = coarse->rhs.singles}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_add_correction(Level *level, const Level *coarse) {
  if (level->transfer) return prolong(level->transfer, &coarse->solution, &level->solution);
  return sparse_multiply(&level->prolongation, &coarse->solution, SPARSE_ADD,
                         (StepArgs){.next = level->solution.singles});
}

bool level_is_local(const Level *level) {
  return has_no_neighbors(&level->layout) && (!level->op || coupling_is_local(operator_coupling(level->op))) &&
         !(level->smoother && level->smoother->sends_messages) &&
         (!level->transfer || transfer_is_local(level->transfer)) && has_no_neighbors(&level->matrix.columns.layout) &&
         has_no_neighbors(&level->prolongation.columns.layout) && has_no_neighbors(&level->restriction.columns.layout);
}
