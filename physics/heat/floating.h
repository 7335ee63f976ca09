/* Bodies that nothing ties to a level: no fixed value, convection or reaction. Their data must balance, and their
 * solution has zero mean. All of it is collective. */
#pragma once
#include "model/model.h"

typedef struct {
  const Model *model;
  int32_t *body_of;      /* [owned DoF]: its body if that floats, otherwise -1. NULL if no body floats */
  GhostedVector weights; /* on the host: the integral of each basis function */
} Floating;

/* Refuses a load that does not balance, and otherwise takes out of it what quadrature left over. */
PetscErrorCode floating_create(const Model *model, GhostedVector *load, Floating *floating);
PetscErrorCode floating_remove_means(const Floating *floating, GhostedVector *solution_on_host);
PetscErrorCode floating_destroy(Floating *floating);
