/* The balance of the latest step, as rates, from the discrete equations. All of it is collective. */
#pragma once
#include "model/measure/balance.h"
#include "model/measure/boundary_integrals.h"
#include "study/transient/stepper.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  bool has_sources, has_reaction, reaction_is_timed;
  MassOperator reaction;
  GhostedVector capacities, reactions; /* the integrals of the two properties against each basis function */
  double steady_load, steady_sources;  /* of the cells and faces; of the cells, unless a face's load is timed */
  int last_step;                       /* that `run` includes */
  Balance run;                         /* the heat of this job's steps */
  double duration;
} StepBalance;

/* For memory estimates. A reaction adds one more. */
enum { STEP_BALANCE_VECTORS = 1 };

/* These overwrite the stepper's scratch vectors. `faces` are on the model's device. */
PetscErrorCode step_balance_create(Stepper *stepper, BoundaryIntegrals *faces, StepBalance *balance);
/* Adds `balance` to a summary that has the boundaries' inflows under `inflow_key`. */
PetscErrorCode step_balance_add(StepBalance *balance, Stepper *stepper, BoundaryIntegrals *faces,
                                const char *inflow_key, json_t *summary);
PetscErrorCode warn_if_unbalanced(const StepBalance *balance, Stepper *stepper);
PetscErrorCode step_balance_destroy(StepBalance *balance);
