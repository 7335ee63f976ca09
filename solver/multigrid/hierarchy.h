/* The list of levels, from the finest down. Private to solver/multigrid/. All functions are collective. */
#pragma once
#include "device/gpu.h"
#include "device/profile.h"
#include "solver/algebraic/coarse_options.h"
#include "solver/direct/direct.h"
#include "solver/lines/proportions.h"
#include "solver/multigrid/assemble.h"
#include "solver/multigrid/level.h"
#include <petscksp.h>

enum { MAX_LEVELS = PROFILED_LEVELS };
/* Coarsening stops at SMALL_SIZE DoFs. A last level of up to DIRECT_SIZE DoFs is solved directly. */
enum { SMALL_SIZE = 400, DIRECT_SIZE = 1000 };

typedef struct Multigrid {
  MPI_Comm comm;
  Hardware hardware;
  SmootherSetUp *set_up_smoother;
  double scale; /* the levels hold this multiple of the operator */
  int level_count;
  Level levels[MAX_LEVELS];
  int timed_level; /* whose set-up the profile is timing; or NO_LEVEL */

  /* The last level is solved by one of these three, or else only smoothed. */
  SparseMatrix inverse;
  DirectSolver *direct;
  KSP on_host;

  GpuGraph *graph; /* the recorded cycle from first_in_graph down, which sends no messages on this rank */
  int first_in_graph;
} Multigrid;

static inline Level *last_level(Multigrid *multigrid) { return &multigrid->levels[multigrid->level_count - 1]; }

static inline PetscErrorCode append_level(Multigrid *multigrid, GhostPattern pattern, int degree) {
  return level_create(multigrid->comm, multigrid->hardware, pattern, degree, multigrid->set_up_smoother,
                      &multigrid->levels[multigrid->level_count++]);
}

enum { NO_LEVEL = -1 };

/* The profile counts the set-up work from here on toward the level at this depth. NO_LEVEL stops the count. */
static inline PetscErrorCode time_level_setup(Multigrid *multigrid, int depth) {
  PetscFunctionBeginUser;
  if (depth == multigrid->timed_level) PetscFunctionReturn(PETSC_SUCCESS);
  if (multigrid->timed_level != NO_LEVEL) PetscCall(profile_end(level_setup_event(multigrid->timed_level)));
  if (depth != NO_LEVEL) PetscCall(profile_begin(level_setup_event(depth)));
  multigrid->timed_level = depth;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Creates all levels, or none if the data are not valid at the finest level's quadrature points. `diagonal` is the
 * finest level's, as level_add_operator takes it. */
PetscErrorCode create_levels(Multigrid *multigrid, const Discretization *fine, OperatorSettings settings,
                             GhostedVector *diagonal);
/* The last level so far must consist of the free DoFs of `space`. Assembles its matrix, and adds all coarser levels. */
PetscErrorCode create_assembled_levels(Multigrid *multigrid, const LevelSpace *space, const PetscInt *numbers);

/* The last level so far must be `fine`. Adds the level of `linear` with rotations, and all coarser ones. */
PetscErrorCode create_levels_with_rotations(Multigrid *multigrid, const LevelSpace *fine, const LevelSpace *linear,
                                            const Proportions *proportions);

/* Appends the level that `interpolation` interpolates from, and frees that. Unless `matrix` is NULL, it is the last
 * level's so far, and becomes the new level's. */
PetscErrorCode append_algebraic_level(Multigrid *multigrid, BlockMatrix *interpolation, BlockMatrix *matrix);

/* Either sets on_host, or adds GAMG's levels and leaves the last one's matrix in `level`. */
PetscErrorCode set_up_petsc_coarse_solver(Multigrid *multigrid, const LevelSpace *space, AssembledLevel *level);

/* Not collective. What the assembled levels keep on the device, and what building them needs on the host. */
double assembled_levels_estimate_bytes(const DiscretizationSize *first);
double assembled_levels_estimate_setup_bytes(const DiscretizationSize *first, int ranks);

/* Stores the inverse of `matrix`, which is the last level's. */
PetscErrorCode invert_last_level(Multigrid *multigrid, const BlockMatrix *matrix);
/* Computes the last level's solution from its right-hand side. */
PetscErrorCode solve_last_level(Multigrid *multigrid);
