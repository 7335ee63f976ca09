#include "solver/smoother/recurrence.h"

/* The arguments of a step in either precision. An operand whose weight is zero points at the current iterate, which
 * the step reads anyway. */
#define STEP_ARGS(Args, Real, recurrence, weights)                                                                     \
  (Args) {                                                                                                             \
    .solution = (recurrence)->current->entries,                                                                        \
    .previous = ((weights).b != 0 ? (recurrence)->previous : (recurrence)->current)->entries,                          \
    .inverse_diagonal = (recurrence)->inverse_diagonal->entries,                                                       \
    .rhs = ((weights).c != 0 ? (recurrence)->rhs : (recurrence)->current)->entries,                                    \
    .product = (recurrence)->product->entries, .next = (recurrence)->previous->entries, .a = (Real)(weights).a,        \
    .b = (Real)(weights).b, .c = (Real)(weights).c, .d = (Real)(weights).d                                             \
  }

static void swap_iterates(const Recurrence *recurrence) {
  const GhostedVector next = *recurrence->previous;
  *recurrence->previous = *recurrence->current;
  *recurrence->current = next;
}

/* result = D^-1 (c rhs - d product) */
static PetscErrorCode solve_along_lines(const Recurrence *recurrence, double c, double d, GhostedVector *result) {
  PetscFunctionBeginUser;
  const float *rhs = recurrence->rhs->singles;
  const SumArgs args = {rhs, rhs, d != 0 ? recurrence->product->singles : rhs, result->singles, (float)c, 0, (float)-d};
  RUN_ENTRY_LOOP(result->layout->device, fp32_sum, result->layout->pattern.owned_count, &args);
  PetscCall(lines_solve(recurrence->lines, result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recurrence_add_update(const Recurrence *recurrence, RecurrenceWeights weights,
                                     const GhostedVector *update) {
  PetscFunctionBeginUser;
  float *current = recurrence->current->singles, *previous = recurrence->previous->singles;
  const SumArgs args = {current,          weights.b != 0 ? previous : current,
                        update->singles,  previous,
                        (float)weights.a, (float)weights.b,
                        (float)weights.c};
  RUN_ENTRY_LOOP(update->layout->device, fp32_sum, update->layout->pattern.owned_count, &args);
  swap_iterates(recurrence);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recurrence_step_from_zero(const Recurrence *recurrence, double c) {
  PetscFunctionBeginUser;
  if (recurrence->lines) {
    swap_iterates(recurrence);
    PetscFunctionReturn(solve_along_lines(recurrence, c, 0, recurrence->current));
  }
  const GhostLayout *layout = recurrence->current->layout;
  const RecurrenceWeights weights = {.c = c};
  const StepArgs fp32 = STEP_ARGS(StepArgs, float, recurrence, weights);
  const Fp64StepArgs fp64 = STEP_ARGS(Fp64StepArgs, double, recurrence, weights);
  if (layout->precision == FP32)
    RUN_ENTRY_LOOP(layout->device, fp32_step_from_zero, layout->pattern.owned_count, &fp32);
  else
    RUN_ENTRY_LOOP(layout->device, fp64_step_from_zero, layout->pattern.owned_count, &fp64);
  swap_iterates(recurrence);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Steps the owned entries from `first` on. */
static PetscErrorCode step_fp32_entries(const GhostLayout *layout, int32_t first, StepArgs args) {
  PetscFunctionBeginUser;
  args.solution += first, args.previous += first, args.inverse_diagonal += first;
  args.rhs += first, args.product += first, args.next += first;
  RUN_ENTRY_LOOP(layout->device, fp32_step, layout->pattern.owned_count - first, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recurrence_step(const Recurrence *recurrence, RecurrenceWeights weights) {
  PetscFunctionBeginUser;
  if (recurrence->lines) {
    PetscCall(solve_along_lines(recurrence, weights.c, weights.d, recurrence->product));
    PetscFunctionReturn(
        recurrence_add_update(recurrence, (RecurrenceWeights){weights.a, weights.b, 1, 0}, recurrence->product));
  }
  const GhostLayout *layout = recurrence->current->layout;
  const Fp64StepArgs fp64 = STEP_ARGS(Fp64StepArgs, double, recurrence, weights);
  if (layout->precision == FP32)
    PetscCall(step_fp32_entries(layout, 0, STEP_ARGS(StepArgs, float, recurrence, weights)));
  else
    RUN_ENTRY_LOOP(layout->device, fp64_step, layout->pattern.owned_count, &fp64);
  swap_iterates(recurrence);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recurrence_multiply_and_step(const Recurrence *recurrence, RecurrenceWeights weights) {
  PetscFunctionBeginUser;
  const SystemMatrix matrix = recurrence->matrix;
  const GhostLayout *layout = recurrence->current->layout;
  if (layout->precision == FP64 || recurrence->lines) { /* only the FP32 kernels have a fused step, with the diagonal */
    PetscCall(system_matrix_multiply(matrix, recurrence->current, recurrence->product));
    PetscFunctionReturn(recurrence_step(recurrence, weights));
  }
  const StepArgs args = STEP_ARGS(StepArgs, float, recurrence, weights);
  if (matrix.op) {
    int32_t fused_count;
    PetscCall(operator_apply_and_step(matrix.op, recurrence->current, recurrence->product, &args, &fused_count));
    PetscCall(step_fp32_entries(layout, fused_count, args));
  } else {
    PetscCall(sparse_multiply(matrix.assembled, recurrence->current, SPARSE_STEP, args));
  }
  swap_iterates(recurrence);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_singles(const GhostedVector *x, float b, const GhostedVector *y, GhostedVector *result) {
  PetscFunctionBeginUser;
  const SumArgs args = {x->singles, y->singles, x->singles, result->singles, 1, b, 0};
  RUN_ENTRY_LOOP(result->layout->device, fp32_sum, result->layout->pattern.owned_count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}
