/* The assembled levels: the coarsest finite element space, then the linear elements of the cells that were split into
 * hexahedra, then the levels of PETSc's algebraic multigrid (AMG). PETSc builds them on the host, and their copies run
 * on the device like all other levels. */
#include "solver/galerkin.h"
#include "solver/multigrid/assemble.h"
#include "solver/multigrid/hierarchy.h"

/* AMG keeps a coupling if its entry is at least this share of the geometric mean of the two diagonal entries.
 *
 * On cubes the weakest real coupling is 1/32. Weaker ones are dropped only so that aggregates do not cross a jump in
 * the coefficients. If there is no jump, a negative threshold saves PETSc a copy of the matrix.
 *
 * On simplices the coarse matrices have many weak couplings. Aggregates that follow those grow too large, which nearly
 * doubles the iterations. */
static double strong_coupling(const LevelSpace *space) {
  return space->mesh.coarse->is_simplex ? 0.04 : space_has_contrast(space) ? 0.01 : -1;
}

static const char GALERKIN_OPTION[] = "-matptap_via";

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
  if (!user_chose) PetscCall(use_threaded_galerkin_products(matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the last level its matrix, and appends the coarser level that `interpolation` interpolates from. */
static PetscErrorCode add_algebraic_level(Multigrid *multigrid, Mat matrix, Mat interpolation) {
  PetscFunctionBeginUser;
  Level *fine = last_level(multigrid), *coarse = fine + 1;
  PetscInt owned;
  Mat transpose;
  PetscCall(level_add_matrix(fine, matrix));
  PetscCall(MatGetLocalSize(interpolation, NULL, &owned));
  PetscCall(append_level(multigrid, (GhostPattern){.owned_count = (int32_t)owned}, 0));
  PetscCall(sparse_create(interpolation, &coarse->layout, FP32, &fine->prolongation));
  PetscCall(MatTranspose(interpolation, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(sparse_create(transpose, &fine->layout, FP32, &fine->restriction));
  PetscCall(MatDestroy(&transpose));
  PetscCall(time_level_setup(multigrid, multigrid->level_count - 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_parent_level(Multigrid *multigrid, const LevelSpace *space, const PetscInt *numbers,
                                       Mat *matrix, Vec *positions) {
  PetscFunctionBeginUser;
  Mat interpolation, product;
  PetscCall(assemble_parent_interpolation(space, numbers, last_level(multigrid)->layout.pattern.owned_count,
                                          &interpolation, positions));
  if (!interpolation) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(add_algebraic_level(multigrid, *matrix, interpolation));
  PetscCall(MatPtAP(*matrix, interpolation, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &product));
  PetscCall(MatProductClear(product));
  PetscCall(MatDestroy(&interpolation));
  PetscCall(MatDestroy(matrix));
  *matrix = product;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode matrix_of_amg(PC amg, PetscInt level, Mat *matrix) {
  PetscFunctionBeginUser;
  KSP smoother;
  PetscCall(PCMGGetSmoother(amg, level, &smoother));
  PetscCall(KSPGetOperators(smoother, matrix, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies the levels that AMG builds. *matrix becomes the coarsest matrix, which `amg` still owns. */
static PetscErrorCode take_levels_of_amg(Multigrid *multigrid, PC amg, Mat *matrix) {
  PetscFunctionBeginUser;
  PetscInt count;
  PetscCall(PCSetUp(amg));
  PetscCall(PCMGGetLevels(amg, &count));
  /* frees the large work arrays that each product keeps for reuse */
  for (PetscInt level = 0; level < count - 1; level++) {
    Mat product;
    PetscCall(matrix_of_amg(amg, level, &product));
    PetscCall(MatProductClear(product));
  }
  for (PetscInt level = count - 1; level > 0 && multigrid->level_count < MAX_LEVELS; level--) {
    Mat interpolation;
    PetscCall(PCMGGetInterpolation(amg, level, &interpolation));
    PetscCall(add_algebraic_level(multigrid, *matrix, interpolation));
    PetscCall(matrix_of_amg(amg, level - 1, matrix));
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
  /* Turning aggressive coarsening off saves another copy, and a third of the iterations. It must be done here, since
   * KSPSetFromOptions resets it. */
  PetscBool is_given;
  PetscCall(PetscOptionsHasName(NULL, COARSE_PREFIX, "-pc_gamg_aggressive_coarsening", &is_given));
  if (!is_given) PetscCall(PCGAMGSetAggressiveLevels(pc, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* If the user names another preconditioner or gives any KSP option, PETSc's solver runs as it is, on the host. */
static PetscErrorCode must_stay_on_host(KSP ksp, bool *stays) {
  PetscFunctionBeginUser;
  PC pc;
  PetscBool is_amg, is_named;
  char *options;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCGAMG, &is_amg));
  PetscCall(PetscOptionsHasName(NULL, COARSE_PREFIX, "-pc_type", &is_named));
  PetscCall(PetscOptionsGetAll(NULL, &options));
  *stays = (is_named && !is_amg) || strstr(options, "-" COARSE_PREFIX "ksp_");
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up_coarse_solver(Multigrid *multigrid, Mat matrix, PetscReal threshold) {
  PetscFunctionBeginUser;
  KSP ksp;
  PC pc;
  PetscBool is_amg;
  bool on_host = false;
  PetscCall(create_coarse_solver(matrix, last_level(multigrid)->size <= DIRECT_SIZE, threshold, &ksp));
  PetscCall(must_stay_on_host(ksp, &on_host));
  if (on_host) PetscFunctionReturn(KSPSetUp(multigrid->on_host = ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCGAMG, &is_amg));
  if (is_amg) PetscCall(take_levels_of_amg(multigrid, pc, &matrix));
  /* AMG stops coarsening early if the DoFs are only weakly coupled. Smoothing then solves the last level well
   * enough. */
  PetscCall(last_level(multigrid)->size <= DIRECT_SIZE ? invert_last_level(multigrid, matrix)
                                                       : level_add_matrix(last_level(multigrid), matrix));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* AMG then represents the rigid body motions exactly on all its levels. */
static PetscErrorCode attach_rigid_motions(Vec positions, Mat matrix) {
  PetscFunctionBeginUser;
  MatNullSpace motions;
  PetscCall(MatNullSpaceCreateRigidBody(positions, &motions));
  PetscCall(MatSetNearNullSpace(matrix, motions));
  PetscCall(MatNullSpaceDestroy(&motions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_assembled_levels(Multigrid *multigrid, const LevelSpace *space, const PetscInt *numbers) {
  PetscFunctionBeginUser;
  Mat matrix;
  Vec positions = NULL;
  bool added_option = false;

  PetscCall(assemble_operator(space, numbers, last_level(multigrid)->layout.pattern.owned_count, &matrix));
  PetscCall(choose_products(matrix, &added_option));
  if (space_components(space) > 1) PetscCall(assemble_positions(space, numbers, matrix, &positions));
  if (last_level(multigrid)->size > DIRECT_SIZE)
    PetscCall(add_parent_level(multigrid, space, numbers, &matrix, &positions));
  if (positions && last_level(multigrid)->size > SMALL_SIZE) PetscCall(attach_rigid_motions(positions, matrix));
  PetscCall(VecDestroy(&positions));
  if (last_level(multigrid)->size > 0) PetscCall(set_up_coarse_solver(multigrid, matrix, strong_coupling(space)));
  PetscCall(MatDestroy(&matrix));
  if (added_option) PetscCall(PetscOptionsClearValue(NULL, GALERKIN_OPTION));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Round figures for each row of the first assembled matrix of a scalar field in 3D: what all levels keep, what PETSc
 * needs to build them, and what adding up the ranks' matrices needs on top of that. */
static const double BYTES_PER_ROW = 400, SETUP_BYTES_PER_ROW = 650, SUMMING_BYTES_PER_ROW = 800;
/* The rigid body motions make the coarser levels denser, and more so with the smaller aggregates of simplices. */
static const double RIGID_MOTION_FACTOR = 1.6, SIMPLEX_FACTOR = 1.5;

/* A row is longer by the number of components, and a third as long in 2D. */
static double equivalent_scalar_rows(const DiscretizationSize *size) {
  return size->dofs * (size->components > 1 ? size->components * RIGID_MOTION_FACTOR : 1) *
         (size->type.dim == 3 ? 1 : 1.0 / 3) * (size->type.is_simplex && size->components > 1 ? SIMPLEX_FACTOR : 1);
}

double assembled_levels_estimate_bytes(const DiscretizationSize *first) {
  return equivalent_scalar_rows(first) * BYTES_PER_ROW;
}

double assembled_levels_estimate_setup_bytes(const DiscretizationSize *first, int ranks) {
  return equivalent_scalar_rows(first) * (SETUP_BYTES_PER_ROW + (ranks > 1 ? SUMMING_BYTES_PER_ROW : 0));
}
