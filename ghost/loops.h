/* The loop bodies of the ghost exchange and the vector algebra. */
#pragma once
#include "device/loop.h"
#include <math.h>

typedef struct {
  Precision precision;
  const int32_t *entries;
  const void *values;
  void *buffer;
  int32_t owned_count;
} PackArgs;

PORTABLE void pack_export(const PackArgs *args, size_t i) {
  DEVICE_ASSERT(args->entries[i] >= 0 && args->entries[i] < args->owned_count);
  store_entry(args->precision, args->buffer, i, load_entry(args->precision, args->values, args->entries[i]));
}
DECLARE_LOOP(pack_export);

/* Shared entry i takes buffer[positions[start[i] .. start[i + 1]]], in the order of the neighbors' ranks. */
typedef struct {
  Precision precision;
  const int32_t *entries, *start, *positions;
  const void *buffer;
  void *values;
  int32_t owned_count;
  bool take_maximum;
} UnpackArgs;

PORTABLE void unpack_contributions(const UnpackArgs *args, size_t i) {
  DEVICE_ASSERT(args->entries[i] >= 0 && args->entries[i] < args->owned_count);
  double value = load_entry(args->precision, args->values, args->entries[i]);
  for (int32_t k = args->start[i]; k < args->start[i + 1]; k++) {
    const double contribution = load_entry(args->precision, args->buffer, args->positions[k]);
    value = args->take_maximum ? fmax(value, contribution) : value + contribution;
  }
  store_entry(args->precision, args->values, args->entries[i], value);
}
DECLARE_LOOP(unpack_contributions);

/* result = a x + b y + c z + shift, where a term whose array is NULL is left out. */
typedef struct {
  double *result;
  const double *x, *y, *z;
  double a, b, c, shift;
} CombinationArgs;

PORTABLE void combine_entry(const CombinationArgs *args, size_t i) {
  const double x = args->x ? args->x[i] : 0, y = args->y ? args->y[i] : 0, z = args->z ? args->z[i] : 0;
  args->result[i] = args->shift + args->a * x + args->b * y + args->c * z;
}
DECLARE_LOOP(combine_entry);

PORTABLE void multiply_entry(const CombinationArgs *args, size_t i) { args->result[i] = args->x[i] * args->y[i]; }
DECLARE_LOOP(multiply_entry);

PORTABLE void invert_entry(const CombinationArgs *args, size_t i) {
  args->result[i] = args->x[i] == 0 ? 0 : 1 / args->x[i];
}
DECLARE_LOOP(invert_entry);

PORTABLE void take_magnitude(const CombinationArgs *args, size_t i) { args->result[i] = fabs(args->x[i]); }
DECLARE_LOOP(take_magnitude);

PORTABLE void take_square_root(const CombinationArgs *args, size_t i) { args->result[i] = sqrt(args->x[i]); }
DECLARE_LOOP(take_square_root);

typedef struct {
  double *doubles;
  float *singles;
  double factor;
} ConversionArgs;

PORTABLE void narrow_entry(const ConversionArgs *args, size_t i) {
  args->singles[i] = (float)(args->factor * args->doubles[i]);
}
DECLARE_LOOP(narrow_entry);

PORTABLE void widen_entry(const ConversionArgs *args, size_t i) { args->doubles[i] = args->factor * args->singles[i]; }
DECLARE_LOOP(widen_entry);

typedef struct {
  double *values;
  uint64_t seed;
} RandomArgs;

/* A hash of the position, uniform in [-1, 1). */
PORTABLE double random_number(uint64_t seed, size_t i) {
  uint64_t bits = (seed << 32) + i + 1;
  for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15u;
  return (double)(bits >> 11) * 0x1p-52 - 1;
}

PORTABLE void randomize_entry(const RandomArgs *args, size_t i) { args->values[i] = random_number(args->seed, i); }
DECLARE_LOOP(randomize_entry);

/* The reductions that divide by y skip the entries where y is zero. */
typedef enum {
  REDUCE_DOT,
  REDUCE_SUM,
  REDUCE_ABSOLUTE_SUM,
  REDUCE_SQUARED_PRODUCTS,  /* (x y)^2 */
  REDUCE_SQUARED_QUOTIENTS, /* (x / y)^2 */
  REDUCE_SQUARES_OVER,      /* x^2 / y */
  /* These take the largest term. */
  REDUCE_ABSOLUTE_MAXIMUM,
  REDUCE_MAXIMUM,
  REDUCE_NEGATED_MINIMUM
} Reduction;

PORTABLE_INLINE bool takes_largest(Reduction reduction) { return reduction >= REDUCE_ABSOLUTE_MAXIMUM; }

/* The result for no entries. */
PORTABLE_INLINE double reduction_start(Reduction reduction) {
  return reduction > REDUCE_ABSOLUTE_MAXIMUM ? -INFINITY : 0;
}

PORTABLE_INLINE double reduction_term(Reduction reduction, double x, double y) {
  if (reduction == REDUCE_DOT) return x * y;
  if (reduction == REDUCE_SUM || reduction == REDUCE_MAXIMUM) return x;
  if (reduction == REDUCE_NEGATED_MINIMUM) return -x;
  if (reduction == REDUCE_ABSOLUTE_SUM || reduction == REDUCE_ABSOLUTE_MAXIMUM) return fabs(x);
  if (reduction == REDUCE_SQUARED_PRODUCTS) return (x * y) * (x * y);
  const double quotient = y == 0 ? 0 : x / y;
  return quotient * (reduction == REDUCE_SQUARED_QUOTIENTS ? quotient : x);
}

PORTABLE_INLINE double reduction_join(Reduction reduction, double a, double b) {
  if (!takes_largest(reduction)) return a + b;
  return a > b || isnan(a) ? a : b;
}

/* The launch grid depends only on the vector's length, so a sum is always added in the same order. */
enum { REDUCTION_BLOCKS = 1024, REDUCTION_THREADS = 256, REDUCTION_UNROLL = 4 };

typedef struct {
  Reduction reduction;
  const void *x, *y;
  size_t count;
  double *partial_sums; /* one for each block */
} ReductionArgs;

C_LINKAGE GpuKernel fp64_reduction_kernel;
C_LINKAGE GpuKernel fp32_reduction_kernel;
