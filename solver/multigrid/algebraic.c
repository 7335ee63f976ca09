/* The assembled levels: the coarsest finite element space, then the linear elements of the cells that were split or
 * bisected, then the levels of algebraic multigrid (AMG). The host's threads build them, and their copies run on the
 * device like all other levels. */
#include "device/memory.h"
#include "host/progress.h"
#include "solver/algebraic/aggregation.h"
#include "solver/algebraic/products.h"
#include "solver/multigrid/hierarchy.h"
#include "solver/multigrid/rotations/rotations.h"
#include "solver/smoother/chebyshev.h"

/* Coarsening ends if a level would keep more than this share of the DoFs. */
static const double STALLED_SHARE = 0.9;
/* From this stretch on, the aggregates of a scalar field follow only the strong couplings. */
static const double ANISOTROPIC_STRETCH = 4;
/* The levels of a thin part end with a sparse factor as soon as they can. Aggregates are too stiff in bending, and
 * single precision cannot hold the weak couplings of very flat cells beside the strong ones. With its solves, the
 * factor may take twice as long as the iterations on the finer levels, plus a fixed allowance. */
enum { EXPECTED_ITERATIONS = 20 };
static const double SOLID_ALLOWANCE_SECONDS = 1, ALLOWANCE_SECONDS = 0.1;

PetscErrorCode append_algebraic_level(Multigrid *multigrid, BlockMatrix *interpolation, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  Level *fine = last_level(multigrid), *coarse = fine + 1;
  BlockMatrix restriction, product;
  const int32_t owned = (int32_t)interpolation->columns.count * interpolation->width;
  PetscCall(time_level_setup(multigrid, multigrid->level_count));
  PetscCall(append_level(multigrid, (GhostPattern){.owned_count = owned}, 0));
  PetscCall(block_matrix_transpose(interpolation, &restriction));
  PetscCall(sparse_create(interpolation, &coarse->layout, FP32, &fine->prolongation));
  PetscCall(sparse_create(&restriction, &fine->layout, FP32, &fine->restriction));
  if (matrix) {
    PetscCall(block_matrix_multiply(matrix, interpolation, &product));
    PetscCall(block_matrix_destroy(matrix));
    PetscCall(block_matrix_multiply(&restriction, &product, matrix));
    PetscCall(block_matrix_destroy(&product));
  }
  PetscCall(block_matrix_destroy(&restriction));
  PetscCall(block_matrix_destroy(interpolation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_parent_level(Multigrid *multigrid, const LevelSpace *space, const PetscInt *numbers,
                                       AssembledLevel *level) {
  PetscFunctionBeginUser;
  BlockMatrix interpolation;
  PetscCall(memory_free(ON_HOST, &level->positions));
  PetscCall(assemble_parent_interpolation(space, numbers, level->matrix.rows, &interpolation, &level->positions));
  PetscCall(level_add_matrix(last_level(multigrid), &level->matrix));
  PetscCall(append_algebraic_level(multigrid, &interpolation, &level->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The constant, or the translations and then the rotations. These turn about a point near the body, so that they differ
 * enough from the translations wherever the body lies. */
static PetscErrorCode create_free_modes(const AssembledLevel *level, int components, BlockMatrix *modes) {
  PetscFunctionBeginUser;
  const int count = rigid_motion_count(components);
  double center[3] = {-INFINITY, -INFINITY, -INFINITY};
  if (level->positions && level->matrix.rows.count > 0) memcpy(center, level->positions[0], sizeof center);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, center, 3, MPI_DOUBLE, MPI_MAX, level->matrix.comm));
  PetscCall(modes_create(level->matrix.comm, level->matrix.rows, level->matrix.height, count, modes));
#pragma omp parallel for
  for (PetscInt node = 0; node < modes->rows.count; node++) {
    double *block = block_at(modes, node);
    for (int c = 0; c < components; c++) block[c * count + c] = 1;
    for (int mode = components; level->positions && mode < count; mode++) {
      const int from = mode - components, to = (from + 1) % components;
      block[from * count + mode] = center[to] - level->positions[node][to];
      block[to * count + mode] = level->positions[node][from] - center[from];
      if (level->rotation_length > 0) block[mode * count + mode] = level->rotation_length;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A larger share gives smaller aggregates, which cost more and save iterations. These figures gave the fastest runs.
 * The aggregates of a solid are larger, since each has six unknowns.
 *
 * On cubes, some nearest neighbors are hardly coupled, and yet belong together. So all couplings count there, unless
 * a jump in the coefficients must be kept out of the aggregates, or the cells are stretched. */
static Strength strength_for(const LevelSpace *space, const Proportions *proportions, const AssembledLevel *level) {
  const float across_jumps = 0.01F;
  const bool is_scalar = space_components(space) == 1;
  const bool is_stretched = proportions->wants_lines || proportions->stretch > ANISOTROPIC_STRETCH;
  if (space->mesh.coarse->is_simplex || has_parent_level(space) || level->rotation_length > 0 ||
      (is_scalar && is_stretched))
    return (Strength){is_scalar ? 0.45F : 0.3F, across_jumps};
  return (Strength){0, space_has_contrast(space) ? across_jumps : 0};
}

/* What a sparse factor of a coarse level may cost. It is zero if the part is not thin. */
static PetscErrorCode limit_for_factor(const Multigrid *multigrid, const LevelSpace *space,
                                       const Proportions *proportions, const AssembledLevel *level, DirectCost *limit) {
  PetscFunctionBeginUser;
  *limit = (DirectCost){0};
  if (!proportions->wants_lines && level->rotation_length == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const double iteration =
      seconds_per_iteration(space->fine, multigrid->hardware.device) * smoothing_effort(proportions->stretch);
  limit->seconds =
      2 * EXPECTED_ITERATIONS * iteration + (level->rotation_length > 0 ? SOLID_ALLOWANCE_SECONDS : ALLOWANCE_SECONDS);
  PetscCall(direct_memory_limit(multigrid->comm, &limit->bytes));
  limit->bytes /= 2;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_aggregated_levels(Multigrid *multigrid, const LevelSpace *space, AssembledLevel *level) {
  PetscFunctionBeginUser;
  BlockMatrix modes, interpolation, *matrix = &level->matrix;
  Proportions proportions;
  DirectCost limit;
  PetscCall(proportions_measure(&space->mesh, space->regions, &proportions));
  PetscCall(limit_for_factor(multigrid, space, &proportions, level, &limit));
  const Strength strong = strength_for(space, &proportions, level);
  PetscCall(create_free_modes(level, space_components(space), &modes));
  for (int64_t enough = DIRECT_SIZE; last_level(multigrid)->size > enough && multigrid->level_count < MAX_LEVELS;
       enough = SMALL_SIZE) {
    Level *fine = last_level(multigrid);
    if (limit.seconds > 0) PetscCall(direct_create_for_matrix(matrix, EXPECTED_ITERATIONS, limit, &multigrid->direct));
    if (multigrid->direct) break;
    PetscCall(level_add_matrix(fine, matrix));
    PetscCall(coarsen_by_aggregation(matrix, strong, fine->smoother->largest_eigenvalue, &modes, &interpolation));
    const double size = (double)interpolation.columns.total * interpolation.width;
    if (size == 0 || size > STALLED_SHARE * (double)fine->size) {
      PetscCall(block_matrix_destroy(&interpolation));
      break;
    }
    PetscCall(append_algebraic_level(multigrid, &interpolation, matrix));
  }
  PetscCall(block_matrix_destroy(&modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Frees the level. AMG stops coarsening early if the DoFs are only weakly coupled. Smoothing then solves the last level
 * well enough. */
static PetscErrorCode finish_last_level(Multigrid *multigrid, AssembledLevel *level) {
  PetscFunctionBeginUser;
  Level *last = last_level(multigrid);
  if (last->size > 0 && !last->smoother && !multigrid->on_host && !multigrid->direct)
    PetscCall(last->size <= DIRECT_SIZE ? invert_last_level(multigrid, &level->matrix)
                                        : level_add_matrix(last, &level->matrix));
  PetscCall(block_matrix_destroy(&level->matrix));
  PetscCall(memory_free(ON_HOST, &level->positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_assembled_levels(Multigrid *multigrid, const LevelSpace *space, const PetscInt *numbers) {
  PetscFunctionBeginUser;
  AssembledLevel level;
  bool by_petsc = false;
  PetscCall(user_wants_petsc_coarse_solver(&by_petsc));
  progress_step("assembling the coarse matrix");
  PetscCall(assemble_level(space, gauss_rule(2), numbers, last_level(multigrid)->layout.pattern.owned_count, &level));
  progress_step("coarsening the matrix");
  if (last_level(multigrid)->size > DIRECT_SIZE && has_parent_level(space))
    PetscCall(add_parent_level(multigrid, space, numbers, &level));
  if (last_level(multigrid)->size > 0)
    PetscCall(by_petsc ? set_up_petsc_coarse_solver(multigrid, space, &level)
                       : add_aggregated_levels(multigrid, space, &level));
  PetscCall(finish_last_level(multigrid, &level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_levels_with_rotations(Multigrid *multigrid, const LevelSpace *fine, const LevelSpace *linear,
                                            const Proportions *proportions) {
  PetscFunctionBeginUser;
  const double length = ldexp(1, ilogb(proportions->edge)); /* it is then the same on any number of ranks */
  AssembledLevel level;
  BlockMatrix interpolation;
  PetscInt *numbers;
  int32_t owned_count;
  PetscCall(time_level_setup(multigrid, multigrid->level_count));
  progress_step("assembling the coarse matrix");
  PetscCall(space_number(linear, true, &numbers, &owned_count));
  PetscCall(assemble_rotations(&(RotationSpace){fine, linear, numbers, length}, owned_count, &level, &interpolation));
  PetscCall(PetscFree(numbers));
  PetscCall(append_algebraic_level(multigrid, &interpolation, NULL));
  last_level(multigrid)->has_rotations = true;
  progress_step("coarsening the matrix");
  PetscCall(add_aggregated_levels(multigrid, linear, &level));
  PetscCall(finish_last_level(multigrid, &level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Round figures for each row of the first assembled matrix of a scalar field in 3D: what all levels keep, what building
 * them needs, and what adding up the ranks' matrices needs on top of that. */
static const double BYTES_PER_ROW = 400, SETUP_BYTES_PER_ROW = 650, SUMMING_BYTES_PER_ROW = 800;
/* The rigid body motions make the aggregated levels denser. Those are small if the level of the parents comes first. */
static const double RIGID_MOTION_FACTOR = 1.6, FACTOR_WITH_PARENTS = 0.65;

/* A row is longer by the number of components, and a third as long in 2D. */
static double equivalent_scalar_rows(const DiscretizationSize *size) {
  const bool has_parents = parents_are_next_level(size->type.is_simplex, size->is_split, size->cells_per_tree);
  const double of_solid = size->components * (has_parents ? FACTOR_WITH_PARENTS : RIGID_MOTION_FACTOR);
  return size->dofs * (size->components > 1 ? of_solid : 1) * (size->type.dim == 3 ? 1 : 1.0 / 3);
}

double assembled_levels_estimate_bytes(const DiscretizationSize *first) {
  return equivalent_scalar_rows(first) * BYTES_PER_ROW;
}

double assembled_levels_estimate_setup_bytes(const DiscretizationSize *first, int ranks) {
  return equivalent_scalar_rows(first) * (SETUP_BYTES_PER_ROW + (ranks > 1 ? SUMMING_BYTES_PER_ROW : 0));
}
