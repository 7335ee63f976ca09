/* A scalar operator that acts on each component alike: the mass, or the stiffness that a stress adds. It needs no
 * kernel of its own. All of it is collective, and the model's regions must be uploaded when one is made. */
#pragma once
#include "model/solution.h"

/* It starts as zeros. It points into itself, so it must stay where it is. */
typedef struct {
  int components;
  GhostLayout layout; /* of the nodes */
  Region region;
  Operator *op;
  GhostedVector in, out;
} NodalOperator;

/* A material that lacks the property has a weight of 1. */
PetscErrorCode nodal_mass_create(const Model *model, Property weight, NodalOperator *mass);
/* *strain gets the largest ratio of a stress to its material's stiffness. */
PetscErrorCode geometric_stiffness_create(const Solution *loaded, NodalOperator *stiffness, double *strain);
PetscErrorCode nodal_operator_destroy(NodalOperator *nodal);

/* Adds to component c of `to` the product with component d of `from`, times factors[c][d]. NULL is the identity. It
 * knows no constraints. */
PetscErrorCode nodal_operator_add(NodalOperator *nodal, const double (*factors)[3], const GhostedVector *from,
                                  GhostedVector *to);
