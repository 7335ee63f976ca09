/* One mesh of a run, with all that is built on it. An adaptive run goes from stage to stage. All of it is collective.
 */
#pragma once
#include "app/checkpoint/restart.h"
#include "model/measure/probes.h"
#include "study/steady/steady_solve.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  Mesh mesh;
  Model model;
  Probes probes;
  Steady steady;
  double *inherited; /* [cell][component][node]: the solution of the stage before, until the solve */
  bool has_inherited;
  double *errors; /* [cell]: the estimate, in an adaptive run */
} Stage;

/* These three leave a stage with its mesh and its numbering. */
PetscErrorCode stage_create_first(const Problem *problem, Device device, Stage *stage);
PetscErrorCode stage_restore(const Problem *problem, Device device, const Checkpoint *checkpoint, Stage *stage);
/* If no next stage is allowed, *stop says why, and `next` is left empty. */
PetscErrorCode stage_create_next(const Stage *solved, Stage *next, const char **stop);

PetscErrorCode stage_set_up(Stage *stage);
PetscErrorCode stage_solve(Stage *stage, double *solve_seconds);
/* All but the run's costs. An adaptive run gets its estimate here. */
PetscErrorCode stage_summarize(Stage *stage, json_t **summary);
PetscErrorCode stage_destroy(Stage *stage);
