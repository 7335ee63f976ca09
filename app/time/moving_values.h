/* The fixed values at the model's place, as they move with time. All of it is collective. */
#pragma once
#include "app/model.h"
#include "app/time/loops.h"

typedef struct {
  const Model *model;
  GhostedVector values; /* at the constrained DoFs */
  bool any_moves;
  Region entries; /* without elements */
  int32_t count;
  MovingArgs args;
} MovingValues;

PetscErrorCode moving_values_create(const Model *model, MovingValues *moving);
/* At the compiler's time. */
PetscErrorCode moving_values_evaluate(MovingValues *moving);
/* Refuses a value that is not finite now. Slow. */
PetscErrorCode moving_values_require_finite(const MovingValues *moving);
PetscErrorCode moving_values_destroy(MovingValues *moving);
