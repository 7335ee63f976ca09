/* The largest value at any node, and its position. */
#pragma once
#include "model/measure/json.h"

/* Of equal values, the first along the space-filling curve counts. A peak starts at minus infinity. */
typedef struct {
  double value, at[3];
} Peak;

/* Collective. Replaces each of `count` peaks with the highest of all ranks. */
PetscErrorCode reduce_peaks(MPI_Comm comm, int count, Peak *peaks);
/* At each of the element's nodes: the value of a scalar, or the length of a vector. */
void nodal_levels(const Elements *elements, int32_t element, const double *u, double *levels);
/* Raises the peak to the largest of sign * level at the element's nodes. */
void raise_peak(const Elements *elements, const Basis *at_nodes, int32_t element, const double *u, double sign,
                Peak *peak);

/* A minimum is kept as the peak of the negated values, and has the sign -1. */
json_t *json_peak(int dim, const Peak *peak, double sign);
/* Prints the summary's peak under `key`. */
void print_peak(const json_t *summary, const char *key, const char *label);
