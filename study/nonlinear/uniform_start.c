#include "study/nonlinear/uniform_start.h"
#include "ghost/algebra.h"
#include "model/setup.h"

enum { MOST_WIDENINGS = 12, BISECTIONS = 10 };

typedef struct {
  NonlinearSolve *solve;
  GhostedVector *u;
  bool cells_lose_heat; /* otherwise their part is the same at any value */
  double of_regions[REGION_COUNT];
} LossMeter;

static PetscErrorCode range_of_fixed_values(const Model *model, Interval *range) {
  PetscFunctionBeginUser;
  double ends[2] = {-INFINITY, -INFINITY};
  for (int32_t i = 0; i < model->dofs.owned_count; i++)
    if (model->constrained[i])
      ends[0] = fmax(ends[0], -model->fixed_values.values[i]), ends[1] = fmax(ends[1], model->fixed_values.values[i]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  *range = (Interval){-ends[0], ends[1]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode total_loss(LossMeter *meter, double value, double *loss) {
  PetscFunctionBeginUser;
  Model *model = meter->solve->model;
  PetscCall(vector_combine((Combination){.shift = value}, meter->u));
  PetscCall(set_model_state(model, meter->u));
  for (int r = 0; r < REGION_COUNT; r++) {
    if (r == CELLS && !meter->cells_lose_heat && !isnan(meter->of_regions[r])) continue;
    PetscCall(operator_integrate_region(model->op, &model->regions[r], operator_rule(model->problem), INTEGRAND_LOSS,
                                        &meter->solve->load));
    PetscCall(vector_reduce(REDUCE_SUM, &meter->solve->load, NULL, &meter->of_regions[r]));
  }
  *loss = meter->of_regions[CELLS] + meter->of_regions[FACES];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves *value as it is if it finds none. Data that make no sense at some value count as lying beyond the balance. */
static PetscErrorCode find_balance(NonlinearSolve *solve, GhostedVector *u, double *value) {
  PetscFunctionBeginUser;
  const Region *cells = &solve->model->regions[CELLS];
  LossMeter meter = {solve, u, false, {NAN, NAN}};
  for (int m = 0; m < cells->material_count; m++) meter.cells_lose_heat |= has_reaction(&cells->materials[m]);
  double first, loss, near = *value, far = *value;
  PetscCall(total_loss(&meter, near, &first));
  double stride = (first < 0 ? 1 : -1) * fmax(1, fabs(near) / 64);
  bool is_bracketed = false;
  for (int k = 0; k < MOST_WIDENINGS && !is_bracketed && fabs(first) > 0; k++, stride *= 4) {
    near = far;
    PetscCall(total_loss(&meter, far += stride, &loss));
    is_bracketed = !(loss / first > 0);
  }
  for (int k = 0; k < BISECTIONS && is_bracketed; k++) {
    PetscCall(total_loss(&meter, (near + far) / 2, &loss));
    *(loss / first > 0 ? &near : &far) = (near + far) / 2;
    *value = isnan(loss) ? near : (near + far) / 2;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_uniform_start(NonlinearSolve *solve, GhostedVector *u, double *value) {
  PetscFunctionBeginUser;
  const Model *model = solve->model;
  const Interval data = model->problem->data_range;
  Interval fixed = EMPTY_INTERVAL;
  PetscCall(range_of_fixed_values(model, &fixed));
  double best = fixed.low <= fixed.high ? (fixed.low + fixed.high) / 2 : (data.low + data.high) / 2, norm = NAN;
  if (fixed.low > fixed.high) PetscCall(find_balance(solve, u, &best));
  const double candidates[] = {best, data.low, data.high, best};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(candidates) && !isfinite(norm); k++) {
    PetscCall(vector_combine((Combination){.shift = *value = candidates[k]}, u));
    PetscCall(nonlinear_evaluate(solve, u));
    PetscCall(vector_norm(&solve->reactions, &norm));
  }
  if (!isfinite(norm)) PetscCall(model_require_sound_state(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
