/* The operators and data of a transient problem at one moment. Only what depends on time is evaluated again. All of it
 * is collective. */
#pragma once
#include "model/timed_values.h"

typedef struct {
  double time, weight; /* the model's operator is K(time) + weight C(time) */
} Moment;

/* It points into itself, so it must stay where it is. */
typedef struct {
  Model *model;
  Moment moment;
  bool operator_moves, capacity_moves, load_moves;
  Region capacities;
  Operator *capacity; /* C */
  GhostedVector steady_load;
  TimedValues fixed;
} System;

PetscErrorCode system_create(Model *model, System *system);
PetscErrorCode system_destroy(System *system);

static inline bool operators_agree(const System *system, Moment a, Moment b) {
  return a.weight == b.weight && (a.time == b.time || !system->operator_moves);
}

/* Refuses coefficients that are unsound then. */
PetscErrorCode system_move_to(System *system, Moment moment);
/* Adds the load to `sum`. */
PetscErrorCode system_add_load(const System *system, GhostedVector *scratch, GhostedVector *sum);
/* Refuses any data that are unsound now. Slow. */
PetscErrorCode system_require_sound(const System *system);
