/* Takes a solid from one equilibrium to that of a later load. All of it is collective. */
#pragma once
#include "operator/deformation/deformation.h"
#include "solver/nonlinear/newton.h"
#include "study/loading/tangent_solver.h"

typedef enum {
  STEP_SOUND,
  STEP_UNSTABLE, /* it has found an equilibrium from which the body would buckle */
  STEP_JUMPED,   /* it has found one far from where the path was heading */
  STEP_INVERTED, /* it turned a cell inside out */
  STEP_FAILED
} Verdict;

typedef struct {
  double time;
  bool may_extrapolate, checks_stability;

  Verdict verdict;
  double load_norm, fixed_norm; /* the largest that the loads and the fixed values have been, with this step */
  double load_share;            /* the step's change of either, over that */
  bool turns;                   /* that change is not along the one of the step before */
  SolveReport report;
} Attempt;

enum { EQUILIBRIUM_VECTORS = 10 };

/* It starts as zeros. It points into itself, so it must stay where it is. Its vectors are on the model's device. */
typedef struct {
  Model *model;
  Deformation deformation;
  TangentSolver solver;
  Newton newton;

  /* The latest equilibrium, and the step that led to it. */
  double time, earlier_time;
  GhostedVector u, change, load, load_change;
  ResidualScale largest; /* of all equilibria so far */
  double largest_load, largest_fixed;

  /* The latest attempt. */
  GhostedVector trial, predicted, trial_load, reactions, scratch[2];
  ResidualScale scale;
  double reach; /* how far it may stray from the prediction */
} Equilibrium;

/* It starts at t = 0, without any displacement. */
PetscErrorCode equilibrium_create(Model *model, Equilibrium *equilibrium);
/* Builds the solver. After a restart it also finds the loads and the reactions of what has been restored. */
PetscErrorCode equilibrium_begin(Equilibrium *equilibrium);
PetscErrorCode equilibrium_destroy(Equilibrium *equilibrium);

/* Leaves the model at the attempt's time. */
PetscErrorCode equilibrium_attempt(Equilibrium *equilibrium, Attempt *attempt);
/* Makes the latest attempt the equilibrium. */
PetscErrorCode equilibrium_accept(Equilibrium *equilibrium, const Attempt *attempt);

/* Not collective. What it adds to a linear solve's memory on the device. */
double equilibrium_estimate_bytes(const DiscretizationSize *size);
