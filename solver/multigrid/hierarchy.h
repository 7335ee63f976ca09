/* The levels, from the finest down. Private to solver/multigrid/. All of it is collective. */
#pragma once
#include "device/gpu.h"
#include "solver/multigrid/level.h"
#include "solver/multigrid/multigrid.h"
#include <petscksp.h>

enum { MAX_LEVELS = 64 };
/* Coarsening stops at the first size, and a direct solve takes up to the second. */
enum { SMALL_SIZE = 400, DIRECT_SIZE = 1000 };

struct Multigrid {
  double scale; /* the levels hold this multiple of the operator */
  int level_count;
  Level levels[MAX_LEVELS];

  /* The last level is solved by one of these, or else only smoothed. */
  Sparse inverse;
  KSP on_host;

  GpuGraph *graph; /* the cycle from first_in_graph down, which sends no messages on this rank */
  int first_in_graph;
};

static inline Level *last_level(Multigrid *multigrid) { return &multigrid->levels[multigrid->level_count - 1]; }

/* `diagonal` is the finest level's, as level_add_operator takes it. Makes no level if that one is unsound. */
PetscErrorCode create_levels(Multigrid *multigrid, const Discretization *fine, OperatorSettings settings,
                             GhostedVector *diagonal);
/* The last level is the free DoFs of `space`, without a smoother yet. This gives it its matrix, and adds all below. */
PetscErrorCode create_assembled_levels(Multigrid *multigrid, const Space *space, const PetscInt *numbers);

/* The matrix is the last level's. */
PetscErrorCode invert_last_level(Multigrid *multigrid, Mat matrix);
/* From its right-hand side to its solution. */
PetscErrorCode solve_last_level(Multigrid *multigrid);

#define COARSE_PREFIX "mg_coarse_"
