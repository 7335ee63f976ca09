/* Chooses the load steps. One that fails is cut, and the following ones grow again. All of it is collective. */
#pragma once
#include "study/loading/equilibrium.h"
#include "study/transient/control/data_timing.h"

/* A checkpoint keeps all of it. */
typedef struct {
  int steps, rejected;
  int iterations, newton_iterations; /* of the whole run */
  double length;                     /* of the next step, unless it lands earlier */
  double unstable_from;              /* the first t at which the equilibrium was not stable, or 0 */
} StepCutting;

typedef struct {
  SolveReport report; /* with the iterations of the step's rejected attempts too */
  bool turns;         /* its loads do not go on as those of the step before */
  Label failure;      /* why there is no further equilibrium, unless the report has converged */
} LoadStep;

/* Finds the next equilibrium, or else closes in on the last one. Either way, the model ends at the equilibrium's time.
 */
PetscErrorCode take_load_step(Equilibrium *equilibrium, const DataTiming *timing, StepCutting *cutting, LoadStep *step);
