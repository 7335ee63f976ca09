#include "physics/heat/floating.h"
#include "ghost/exchange.h"
#include "problem/warnings.h"

typedef struct {
  const Model *model;
  int32_t *body_of;      /* [owned DoF]: its body if that floats, otherwise -1. NULL if no body floats */
  GhostedVector weights; /* on the host: the integral of each basis function */
} Floating;

/* Both are shares of all the heat that goes in and out. A curved mesh, or one from a file, is allowed more, because it
 * only approximates the areas that the user has balanced. */
static const double ALLOWED_IMBALANCE = 1e-6, ALLOWED_ON_CURVED_MESH = 1e-3;
/* The difference from a finer quadrature estimates the error of the operator's. Where data jump, the estimate can be
 * too small by this factor. */
static const double QUADRATURE_ERROR_FACTOR = 4;
/* More than this share is never blamed on quadrature. */
static const double LARGEST_QUADRATURE_ERROR = 0.02;

static int32_t body_count(const Floating *floating) { return floating->model->mesh->coarse->body_count; }

/* Bodies that are joined count as the lowest of them. */
static int32_t body_of_cell(const Model *model, int32_t cell) {
  return assembly_of_cell(model->regions[FACES].joints, model->mesh, cell);
}

typedef enum { PLAIN, MAGNITUDES, WEIGHTED } Summand;

static PetscErrorCode sum_by_body(const Floating *floating, Summand summand, const GhostedVector *x, double *sums) {
  PetscFunctionBeginUser;
  PetscCall(PetscArrayzero(sums, body_count(floating)));
  for (int32_t i = 0; i < x->layout->pattern.owned_count; i++) {
    const double value = x->values[i];
    if (floating->body_of[i] >= 0)
      sums[floating->body_of[i]] += summand == PLAIN        ? value
                                    : summand == MAGNITUDES ? fabs(value)
                                                            : value * floating->weights.values[i];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, body_count(floating), MPI_DOUBLE, MPI_SUM, x->layout->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode integrate_to_host(const Model *model, Rule rule, Integrand integrand, GhostedVector *on_host) {
  PetscFunctionBeginUser;
  GhostedVector placed;
  PetscCall(vector_create(&model->layout, &placed));
  PetscCall(operator_integrate(model->op, rule, integrand, &placed));
  PetscCall(vector_copy(&placed, on_host));
  PetscCall(vector_destroy(&placed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves in `ties` something positive for each body that has a fixed value, and returns whether all have. */
static PetscErrorCode find_fixed_bodies(const Model *model, double *ties, bool *all_fixed) {
  PetscFunctionBeginUser;
  const Dofs *dofs = &model->dofs;
  const int32_t bodies = model->mesh->coarse->body_count;
  for (int32_t cell = 0; cell < model->mesh->cell_count; cell++) {
    double *tie = &ties[body_of_cell(model, cell)];
    for (int node = 0; node < dofs->per_cell && *tie == 0; node++)
      *tie = model->constrained[dofs->of_cells[(size_t)cell * dofs->per_cell + node]];
  }
  for (int32_t body = 0; model->regions[FACES].joints && body < bodies; body++)
    ties[body] += model->regions[FACES].joints->assemblies[body] != body; /* it has no cells under its own number */
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, ties, bodies, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  *all_fixed = true;
  for (int32_t body = 0; body < bodies; body++) *all_fixed &= ties[body] > 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void label_untied_dofs(const Floating *floating, const double *ties) {
  const Model *model = floating->model;
  const Dofs *dofs = &model->dofs;
  for (int32_t cell = 0; cell < model->mesh->cell_count; cell++) {
    const int32_t body = body_of_cell(model, cell), *of_cell = &dofs->of_cells[(size_t)cell * dofs->per_cell];
    for (int node = 0; node < dofs->per_cell; node++)
      if (of_cell[node] < dofs->owned_count) floating->body_of[of_cell[node]] = ties[body] > 0 ? -1 : body;
  }
}

static Label body_label(const Domain *domain, int32_t body) {
  Label label = {"the body"};
  if (domain->coarse->body_count == 1) return label;
  int32_t tree = 0;
  while (domain->coarse->bodies[tree] != body) tree++;
  snprintf(label.text, sizeof label.text, "the separate body that has %.200s", tree_label(domain, tree).text);
  return label;
}

static PetscErrorCode balance(const Floating *floating, const double *ties, GhostedVector *load, double *removed) {
  PetscFunctionBeginUser;
  const Model *model = floating->model;
  const int32_t bodies = body_count(floating);
  const Problem *problem = model->problem;
  const char *needs_level = problem->time.starts_steady ? "time.initial: steady"
                            : problem->is_nonlinear     ? "a nonlinear problem"
                            : problem->follower         ? "its stress"
                                                        : NULL;
  for (int32_t body = 0; body < bodies && needs_level; body++)
    if (ties[body] == 0)
      RefuseValue(model->problem->boundaries.origin,
                  ": %s has no fixed value, convection, radiation or reaction, so nothing "
                  "sets its temperature, which %s needs",
                  body_label(model->domain, body).text, needs_level);
  double *totals, *finer_totals, *turnovers, *volumes;
  GhostedVector values;
  PetscCall(PetscMalloc4(bodies, &totals, bodies, &finer_totals, bodies, &turnovers, bodies, &volumes));
  PetscCall(vector_create(&model->host_layout, &values));
  PetscCall(integrate_to_host(model, gauss_rule(MAX_POINTS), INTEGRAND_LOAD, &values));
  PetscCall(sum_by_body(floating, PLAIN, &values, finer_totals));
  PetscCall(vector_copy(load, &values));
  PetscCall(sum_by_body(floating, PLAIN, &values, totals));
  PetscCall(sum_by_body(floating, MAGNITUDES, &values, turnovers));
  PetscCall(sum_by_body(floating, PLAIN, &floating->weights, volumes));

  const double allowed = model->problem->mesh.transform.has_map || model->problem->mesh.file_origin
                             ? ALLOWED_ON_CURVED_MESH
                             : ALLOWED_IMBALANCE;
  double largest_share = 0;
  for (int32_t body = 0; body < bodies; body++) {
    if (ties[body] > 0 || totals[body] == 0) continue;
    const double quadrature_error = isfinite(finer_totals[body]) ? fabs(totals[body] - finer_totals[body]) : 0;
    const double excess = fabs(totals[body]) - allowed * turnovers[body];
    const bool within_quadrature = excess <= QUADRATURE_ERROR_FACTOR * quadrature_error;
    if (!within_quadrature || excess > LARGEST_QUADRATURE_ERROR * turnovers[body])
      RefuseValue(model->problem->boundaries.origin,
                  ": %s has no fixed value, convection or reaction, so its sources and fluxes must balance, but the "
                  "imbalance is %g%s",
                  body_label(model->domain, body).text, totals[body],
                  within_quadrature ? " on this mesh, which is too coarse to measure it well" : "");
    *removed += totals[body];
    largest_share = fmax(largest_share, fabs(totals[body]) / turnovers[body]);
  }
  if (largest_share > ALLOWED_IMBALANCE)
    warn(WARNING_IMBALANCE,
         "on this mesh the sources and fluxes of an insulated body balance only to %.1e; the rest was spread evenly",
         largest_share);
  for (int32_t i = 0; i < model->dofs.owned_count; i++) {
    const int32_t body = floating->body_of[i];
    if (body >= 0) values.values[i] -= totals[body] * floating->weights.values[i] / volumes[body];
  }
  PetscCall(vector_copy(&values, load));
  PetscCall(vector_destroy(&values));
  PetscCall(PetscFree4(totals, finer_totals, turnovers, volumes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode forget_bodies(Floating *floating) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(floating->body_of));
  PetscCall(vector_destroy(&floating->weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode floating_bodies_create(const Model *model, GhostedVector *load, double removed[3], void **state) {
  PetscFunctionBeginUser;
  Floating *floating;
  PetscCall(PetscNew(&floating));
  *state = floating;
  floating->model = model;
  const int32_t bodies = body_count(floating);
  const Rule rule = operator_rule(model->problem);
  double *ties, *reactions;
  bool all_tied = false;
  PetscCall(PetscCalloc2(bodies, &ties, bodies, &reactions));
  PetscCall(find_fixed_bodies(model, ties, &all_tied));
  if (!all_tied) {
    PetscCall(PetscMalloc1(model->dofs.owned_count + 1, &floating->body_of));
    PetscCall(vector_create(&model->host_layout, &floating->weights));
    label_untied_dofs(floating, ties);
    PetscCall(integrate_to_host(model, rule, INTEGRAND_REACTION, &floating->weights));
    PetscCall(sum_by_body(floating, MAGNITUDES, &floating->weights, reactions));
    all_tied = true;
    for (int32_t body = 0; body < bodies; body++) {
      ties[body] += reactions[body];
      all_tied &= ties[body] > 0;
    }
  }
  if (all_tied) {
    PetscCall(forget_bodies(floating));
  } else {
    label_untied_dofs(floating, ties);
    PetscCall(integrate_to_host(model, rule, INTEGRAND_VOLUME, &floating->weights));
    PetscCall(balance(floating, ties, load, removed));
  }
  PetscCall(PetscFree2(ties, reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode floating_bodies_remove_means(void *state, Solution *solution) {
  PetscFunctionBeginUser;
  const Floating *floating = state;
  GhostedVector *u = &solution->values;
  if (!floating->body_of) PetscFunctionReturn(PETSC_SUCCESS);
  double *integrals, *volumes;
  PetscCall(PetscMalloc2(body_count(floating), &integrals, body_count(floating), &volumes));
  PetscCall(sum_by_body(floating, WEIGHTED, u, integrals));
  PetscCall(sum_by_body(floating, PLAIN, &floating->weights, volumes));
  for (int32_t i = 0; i < u->layout->pattern.owned_count; i++) {
    const int32_t body = floating->body_of[i];
    if (body >= 0) u->values[i] -= integrals[body] / volumes[body];
  }
  PetscCall(update_ghosts(u));
  PetscCall(PetscFree2(integrals, volumes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode floating_bodies_destroy(void *state) {
  PetscFunctionBeginUser;
  PetscCall(forget_bodies(state));
  PetscCall(PetscFree(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}
