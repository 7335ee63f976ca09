/* Solves with the tangent of a solid that deforms much or yields. All of it is collective.
 *
 * The preconditioner is that of Hooke's law, with its cheap kernels. It suits a body that has yielded or stretched, but
 * not one that has turned. So it is built anew on the deformed shape, once the iterations that were lost since the last
 * time would have paid for that. */
#pragma once
#include "study/nonlinear/frozen_operator.h"
#include <jansson.h>

/* It starts as zeros. It points into itself, so it must stay where it is. */
typedef struct {
  const Model *model;
  LinearSolver linear;
  char method[32]; /* the user's, or the one that suits the tangent */
  FrozenOperator frozen;
  Elements shapes[REGION_COUNT];

  /* Later solves depend on these, so a checkpoint keeps them. */
  GhostedVector shape; /* the displacement that the preconditioner is built on, on the host */
  int is_deformed, is_direct;
  double usual_iterations_per_decade; /* the fewest iterations for a tenfold drop with this preconditioner; or 0 */
  double lost_iterations;
} TangentSolver;

PetscErrorCode tangent_solver_create(const Model *model, TangentSolver *solver);
/* Once a restart has restored what is kept. */
PetscErrorCode tangent_solver_build(TangentSolver *solver);
PetscErrorCode tangent_solver_destroy(TangentSolver *solver);

/* The model's operator is the tangent at `u`. `x` starts as zero. A solve that has come near counts as converged. */
PetscErrorCode tangent_solve(TangentSolver *solver, const GhostedVector *u, const GhostedVector *rhs, double tolerance,
                             GhostedVector *x, SolveReport *report);
/* Looks for a motion that releases energy, and adds to the iterations. It overwrites the two vectors. */
PetscErrorCode tangent_is_stable(TangentSolver *solver, GhostedVector *rhs, GhostedVector *x, int *iterations,
                                 bool *is_stable);

/* Not collective. Neither of the two takes the shape. */
json_t *tangent_solver_save(const TangentSolver *solver);
bool tangent_solver_restore(TangentSolver *solver, json_t *saved);
