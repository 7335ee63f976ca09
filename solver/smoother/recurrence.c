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

PetscErrorCode recurrence_step_from_zero(const Recurrence *recurrence, double c) {
  PetscFunctionBeginUser;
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
  if (layout->precision == FP64) { /* only the FP32 kernels have a fused step */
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
