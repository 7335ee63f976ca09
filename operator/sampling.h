/* The solution and the geometry at the points of one element, on the host: for results and output. */
#pragma once
#include "operator/region.h"

typedef struct {
  double x[3], volume;
  double value[3], gradient[3][3]; /* by component, and zero beyond the last. On a face the gradient is zero */
} Sample;

enum { MAX_SAMPLES = MAX_POINTS * MAX_POINTS * MAX_POINTS };

/* `u` has current ghosts. Returns the number of samples, which are ordered x fastest. */
int sample_element(const Elements *elements, const Basis *basis, int32_t element, const double *u, Sample *samples);
/* With the whole flux at each sample, as the cell's own side of any jump has it. */
int sample_fluxes(const Region *cells, const Basis *basis, int32_t cell, const double *u, Sample *samples,
                  double (*fluxes)[3][3]);
/* At any reference point; the volume means nothing. */
Sample sample_at(const Elements *elements, int32_t element, const double reference[3], const double *u);
MappedPoint map_reference_point(const Elements *elements, int32_t element, const double reference[3]);

/* Adds the points 0 and 1, with no weight. */
Rule rule_with_ends(Rule rule);

/* The coefficients of the element's own basis functions, for one component. */
void element_values(const Elements *elements, int32_t element, const double *u, int component, double *values);
