/* If the user gives options for the coarse solver, PETSc takes over from the first assembled level. The levels of its
 * algebraic multigrid, GAMG, are copied to the device. Any other solver runs on the host. */
#include "solver/algebraic/petsc_matrix.h"
#include "solver/multigrid/hierarchy.h"

/* GAMG keeps a coupling if its entry is at least this share of the geometric mean of the two diagonal entries.
 *
 * On cubes the weakest real coupling is 1/32. Weaker ones are dropped only so that aggregates do not cross a jump in
 * the coefficients. If there is no jump, a negative threshold saves PETSc a copy of the matrix.
 *
 * On simplices the coarse matrices have many weak couplings. Aggregates that follow those grow too large, which nearly
 * doubles the iterations. */
static double strong_coupling(const LevelSpace *space) {
  return space->mesh.coarse->is_simplex ? 0.04 : space_has_contrast(space) ? 0.01 : -1;
}

/* Chooses how the Galerkin products are computed, unless the user has.
 *
 * When GAMG moves a small level onto fewer ranks, the copy gets PETSc's own product again. Its `backend` algorithm sums
 * the ranks' parts in a fixed order, so runs are repeatable. GAMG takes that choice only from the global options. So
 * this adds the option, and the caller removes it again. */
static PetscErrorCode choose_products(Mat matrix, bool *added_option) {
  PetscFunctionBeginUser;
  int ranks;
  PetscBool user_chose;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)matrix), &ranks));
  PetscCall(PetscOptionsHasName(NULL, NULL, GALERKIN_OPTION, &user_chose));
  *added_option = ranks > 1 && !user_chose;
  if (*added_option) PetscCall(PetscOptionsSetValue(NULL, GALERKIN_OPTION, "backend"));
  if (!user_chose) PetscCall(use_own_galerkin_products(matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_matrix_of_amg(PC amg, PetscInt level, BlockMatrix *copy) {
  PetscFunctionBeginUser;
  KSP smoother;
  Mat matrix;
  PetscCall(PCMGGetSmoother(amg, level, &smoother));
  PetscCall(KSPGetOperators(smoother, &matrix, NULL));
  PetscCall(block_matrix_destroy(copy));
  PetscCall(block_matrix_from_petsc(matrix, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* *matrix becomes the coarsest matrix. */
static PetscErrorCode take_levels_of_amg(Multigrid *multigrid, PC amg, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  PetscInt count;
  PetscCall(PCSetUp(amg));
  PetscCall(PCMGGetLevels(amg, &count));
  for (PetscInt level = count - 1; level > 0 && multigrid->level_count < MAX_LEVELS; level--) {
    Mat of_amg;
    BlockMatrix interpolation;
    PetscCall(PCMGGetInterpolation(amg, level, &of_amg));
    PetscCall(block_matrix_from_petsc(of_amg, &interpolation));
    PetscCall(level_add_matrix(last_level(multigrid), matrix));
    PetscCall(append_algebraic_level(multigrid, &interpolation, NULL));
    PetscCall(copy_matrix_of_amg(amg, level - 1, matrix));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_coarse_solver(Mat matrix, bool is_small, PetscReal threshold, KSP *ksp) {
  PetscFunctionBeginUser;
  PC pc;
  PetscCall(MatSetOption(matrix, MAT_SPD, PETSC_TRUE));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)matrix), ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, COARSE_PREFIX));
  PetscCall(KSPSetOperators(*ksp, matrix, matrix));
  PetscCall(KSPSetType(*ksp, KSPPREONLY));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCGAMGSetCoarseEqLim(pc, SMALL_SIZE));
  PetscCall(PCGAMGSetThreshold(pc, &threshold, 1));
  if (is_small) PetscCall(PCSetType(pc, PCREDUNDANT));
  PetscCall(KSPSetFromOptions(*ksp));
  /* Turning aggressive coarsening off saves a copy of the matrix, and a third of the iterations. It must be done here,
   * since KSPSetFromOptions resets it. */
  PetscBool is_given;
  PetscCall(PetscOptionsHasName(NULL, COARSE_PREFIX, "-pc_gamg_aggressive_coarsening", &is_given));
  if (!is_given) PetscCall(PCGAMGSetAggressiveLevels(pc, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* GAMG then represents the rigid motions exactly on all its levels. */
static PetscErrorCode attach_rigid_motions(const AssembledLevel *level, Mat matrix) {
  PetscFunctionBeginUser;
  const int dim = level->matrix.height;
  Vec positions;
  PetscScalar *values;
  MatNullSpace motions;
  PetscCall(MatCreateVecs(matrix, &positions, NULL));
  PetscCall(VecGetArray(positions, &values));
  for (PetscInt k = 0; k < level->matrix.rows.count * dim; k++) values[k] = level->positions[k / dim][k % dim];
  PetscCall(VecRestoreArray(positions, &values));
  PetscCall(MatNullSpaceCreateRigidBody(positions, &motions));
  PetscCall(MatSetNearNullSpace(matrix, motions));
  PetscCall(MatNullSpaceDestroy(&motions));
  PetscCall(VecDestroy(&positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_up_petsc_coarse_solver(Multigrid *multigrid, const LevelSpace *space, AssembledLevel *level) {
  PetscFunctionBeginUser;
  const int64_t size = last_level(multigrid)->size;
  Mat matrix;
  KSP ksp;
  PC pc;
  PetscBool is_amg, is_named;
  bool added_option = false, has_ksp_option = false;
  PetscCall(block_matrix_to_petsc(&level->matrix, &matrix));
  PetscCall(choose_products(matrix, &added_option));
  if (level->matrix.height > 1 && size > SMALL_SIZE) PetscCall(attach_rigid_motions(level, matrix));
  PetscCall(create_coarse_solver(matrix, size <= DIRECT_SIZE, strong_coupling(space), &ksp));
  PetscCall(MatDestroy(&matrix));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCGAMG, &is_amg));
  PetscCall(PetscOptionsHasName(NULL, COARSE_PREFIX, "-pc_type", &is_named));
  PetscCall(has_option_with("-" COARSE_PREFIX "ksp_", &has_ksp_option));
  if ((is_named && !is_amg) || has_ksp_option) {
    PetscCall(KSPSetUp(multigrid->on_host = ksp));
  } else {
    if (is_amg) PetscCall(take_levels_of_amg(multigrid, pc, &level->matrix));
    PetscCall(KSPDestroy(&ksp));
  }
  if (added_option) PetscCall(PetscOptionsClearValue(NULL, GALERKIN_OPTION));
  PetscFunctionReturn(PETSC_SUCCESS);
}
