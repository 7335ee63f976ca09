/* The solution and the geometry at the points of one element, on the host: for results and output. */
#pragma once
#include "operator/mapping.h"

typedef struct {
  double x[3], volume;
  double value, gradient[3]; /* on a face the gradient is zero */
} Sample;

enum { MAX_SAMPLES = MAX_POINTS * MAX_POINTS * MAX_POINTS };

/* `u` has current ghosts. Returns the number of samples, which are ordered x fastest. */
int sample_element(const Elements *elements, const Basis *basis, int32_t element, const double *u, Sample *samples);
/* At any reference point; the volume means nothing. */
Sample sample_at(const Elements *elements, int32_t element, const double reference[3], const double *u);
MappedPoint map_reference_point(const Elements *elements, int32_t element, const double reference[3]);

/* Adds the points 0 and 1, with no weight. */
Rule rule_with_ends(Rule rule);

/* The coefficients of the element's own basis functions. */
void element_values(const Elements *elements, int32_t element, const double *u, double *values);
