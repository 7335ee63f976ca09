#include "ghost/algebra.h"

#define FOR_OWNED_ENTRIES(vector, body, args)                                                                          \
  RUN_ENTRY_LOOP((vector)->layout->device, body, (vector)->layout->pattern.owned_count, args)

static const double *operand(double factor, const GhostedVector *vector) {
  return vector && factor != 0 ? vector->values : NULL;
}

PetscErrorCode vector_combine(Combination terms, GhostedVector *result) {
  PetscFunctionBeginUser;
  const CombinationArgs args = {.result = result->values,
                                .x = operand(terms.a, terms.x),
                                .y = operand(terms.b, terms.y),
                                .z = operand(terms.c, terms.z),
                                .a = terms.a,
                                .b = terms.b,
                                .c = terms.c,
                                .shift = terms.shift};
  FOR_OWNED_ENTRIES(result, combine_entry, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_multiply(const GhostedVector *x, const GhostedVector *y, GhostedVector *result) {
  PetscFunctionBeginUser;
  const CombinationArgs args = {.result = result->values, .x = x->values, .y = y->values};
  FOR_OWNED_ENTRIES(result, multiply_entry, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_invert(GhostedVector *vector) {
  PetscFunctionBeginUser;
  const CombinationArgs args = {.result = vector->values, .x = vector->values};
  FOR_OWNED_ENTRIES(vector, invert_entry, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_take_magnitudes(GhostedVector *vector) {
  PetscFunctionBeginUser;
  const CombinationArgs args = {.result = vector->values, .x = vector->values};
  FOR_OWNED_ENTRIES(vector, take_magnitude, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_square_roots(const GhostedVector *x, GhostedVector *result) {
  PetscFunctionBeginUser;
  const CombinationArgs args = {.result = result->values, .x = x->values};
  FOR_OWNED_ENTRIES(result, take_square_root, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_convert(double factor, const GhostedVector *x, GhostedVector *result) {
  PetscFunctionBeginUser;
  const bool narrows = result->layout->precision == FP32;
  const ConversionArgs args = {(narrows ? x : result)->values, (narrows ? result : x)->singles, factor};
  if (narrows) FOR_OWNED_ENTRIES(result, narrow_entry, &args);
  if (!narrows) FOR_OWNED_ENTRIES(result, widen_entry, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_randomize(GhostedVector *vector, unsigned seed) {
  PetscFunctionBeginUser;
  int rank, ranks;
  PetscCallMPI(MPI_Comm_rank(vector->layout->comm, &rank));
  PetscCallMPI(MPI_Comm_size(vector->layout->comm, &ranks));
  const RandomArgs args = {vector->values, (uint64_t)seed * (uint64_t)ranks + (uint64_t)rank};
  FOR_OWNED_ENTRIES(vector, randomize_entry, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Several independent partial sums let the compiler vectorize the loop without changing the order within any sum. */
PORTABLE_INLINE double reduce_on_host(Reduction reduction, Precision precision, const ReductionArgs *args) {
  enum { SUMS = 16 };
  double sums[SUMS], total = reduction_start(reduction);
  for (int k = 0; k < SUMS; k++) sums[k] = total;
  const size_t whole = args->count - args->count % SUMS;
#define TERM(i) reduction_term(reduction, load_entry(precision, args->x, i), load_entry(precision, args->y, i))
  for (size_t i = 0; i < whole; i += SUMS)
    for (int k = 0; k < SUMS; k++) sums[k] = reduction_join(reduction, sums[k], TERM(i + k));
  for (size_t i = whole; i < args->count; i++) total = reduction_join(reduction, total, TERM(i));
  for (int k = 0; k < SUMS; k++) total = reduction_join(reduction, total, sums[k]);
  return total;
}

PetscErrorCode vector_reduce_locally(Reduction reduction, const GhostedVector *x, const GhostedVector *y,
                                     double *result) {
  PetscFunctionBeginUser;
  const Precision precision = x->layout->precision;
  ReductionArgs args = {reduction, x->entries, (y ? y : x)->entries, (size_t)x->layout->pattern.owned_count,
                        x->layout->partial_sums};
  if (x->layout->device == ON_HOST) {
    /* The common case gets a loop of its own, free of branches. */
    *result = reduction == REDUCE_DOT && precision == FP64 ? reduce_on_host(REDUCE_DOT, FP64, &args)
                                                           : reduce_on_host(reduction, precision, &args);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  GpuKernel *kernel = precision == FP32 ? GPU_KERNEL(fp32_reduction_kernel) : GPU_KERNEL(fp64_reduction_kernel);
  const size_t chunk = (size_t)REDUCTION_THREADS * REDUCTION_UNROLL;
  const LaunchShape shape = {PetscMin((args.count + chunk - 1) / chunk, REDUCTION_BLOCKS), REDUCTION_THREADS, 0};
  PetscCall(gpu_launch(LAUNCH_SITE, kernel, shape, (void *[]){&args}));
  PetscCall(gpu_synchronize());
  *result = reduction_start(reduction);
  for (size_t block = 0; block < shape.blocks; block++)
    *result = reduction_join(reduction, *result, args.partial_sums[block]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_reduce(Reduction reduction, const GhostedVector *x, const GhostedVector *y, double *result) {
  PetscFunctionBeginUser;
  PetscCall(vector_reduce_locally(reduction, x, y, result));
  const bool maximum = takes_largest(reduction);
  if (maximum && isnan(*result)) *result = INFINITY; /* MPI_MAX may drop a NaN, and then the ranks disagree */
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, result, 1, MPI_DOUBLE, maximum ? MPI_MAX : MPI_SUM, x->layout->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_norm(const GhostedVector *x, double *norm) {
  PetscFunctionBeginUser;
  PetscCall(vector_reduce(REDUCE_DOT, x, x, norm));
  *norm = sqrt(*norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}
