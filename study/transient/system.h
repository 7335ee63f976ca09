/* The operators and data of a transient problem at one time. Only what depends on time is evaluated again. All of it
 * is collective. */
#pragma once
#include "model/timed_values.h"

typedef struct {
  double time, weight; /* the model's operator is K(time) + weight C(time) */
} OperatorState;

/* The mass matrix of the cells, weighted by one of their properties. It must stay where it is. */
typedef struct {
  Region region;
  Operator *op;
} MassOperator;

PetscErrorCode mass_operator_create(const Model *model, Property weight, MassOperator *mass);
/* Moves it to the model's time. */
PetscErrorCode mass_operator_update(MassOperator *mass);
PetscErrorCode mass_operator_destroy(MassOperator *mass);

/* It points into itself, so it must stay where it is. */
typedef struct {
  Model *model;
  OperatorState state;
  bool operator_is_timed, capacity_is_timed, load_is_timed;
  /* A nonlinear problem has neither of these two. */
  MassOperator capacity; /* C */
  GhostedVector steady_load;
  TimedValues fixed;
} TransientSystem;

PetscErrorCode system_create(Model *model, TransientSystem *system);
PetscErrorCode system_destroy(TransientSystem *system);

static inline bool operators_agree(const TransientSystem *system, OperatorState a, OperatorState b) {
  return a.weight == b.weight && (a.time == b.time || !system->operator_is_timed);
}

/* Refuses coefficients that are unsound then. */
PetscErrorCode system_move_to(TransientSystem *system, OperatorState state);
/* Adds the load to `sum`. */
PetscErrorCode system_add_load(const TransientSystem *system, GhostedVector *scratch, GhostedVector *sum);
/* Refuses any data that are unsound now. Slow. */
PetscErrorCode system_require_sound(const TransientSystem *system);
