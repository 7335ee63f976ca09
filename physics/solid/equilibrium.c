#include "physics/solid/equilibrium.h"
#include "ghost/algebra.h"
#include "physics/solid/supports.h"
#include "problem/warnings.h"

static const double LARGEST_IMBALANCE = 1e-3;

/* The state is the sum of the magnitudes of the nodal loads, without thermal strain. */
PetscErrorCode equilibrium_create(const Model *model, GhostedVector *load, void **state) {
  PetscFunctionBeginUser;
  (void)load;
  double *applied;
  PetscCall(require_support(model));
  PetscCall(PetscNew(&applied));
  *state = applied;
  GhostedVector forces;
  PetscCall(vector_create(&model->layout, &forces));
  PetscCall(operator_integrate(model->op, operator_rule(model->problem), INTEGRAND_FORCES, &forces));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_SUM, &forces, NULL, applied));
  PetscCall(vector_destroy(&forces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode equilibrium_check(void *state, Solution *solution, SolveReport *report) {
  PetscFunctionBeginUser;
  const double applied = *(const double *)state;
  const Model *model = solution->model;
  const int dim = model->mesh->dim;
  enum { REACTIONS = 3 };
  double sums[REACTIONS + 1] = {0}; /* the residual of each component, then the reactions' magnitudes */
  for (int32_t node = 0; node < model->dofs.owned_count; node++)
    for (int c = 0, dof = node * dim; c < dim; c++, dof++) {
      const double force = solution->reactions.values[dof];
      sums[model->constrained[dof] ? REACTIONS : c] += model->constrained[dof] ? fabs(force) : force;
    }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, REACTIONS + 1, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  const double share = sqrt(dot_product(sums, sums)) / (applied + sums[REACTIONS]);
  if (!report->converged || !(share > LARGEST_IMBALANCE)) PetscFunctionReturn(PETSC_SUCCESS);
  if (report->had_trouble) {
    report->converged = false;
    report->stop_reason = "the forces do not balance; the body is too slender, or its stiffnesses differ too much";
  } else if (applied > 0) {
    warn(WARNING_IMBALANCE,
         "the forces on the body balance only to %.2g%%, so the response to the loads is not accurate; lower "
         "solver.tolerance",
         100 * share);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode equilibrium_destroy(void *state) { return PetscFree(state); }
