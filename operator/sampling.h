/* The solution and the geometry at the points of one element, on the host: for results and output. */
#pragma once
#include "operator/laws/von_mises.h"
#include "operator/region.h"

typedef struct {
  double x[3], volume;
  /* Indexed by component, and zero beyond the last one. On a face the gradient is zero. */
  double value[3], gradient[3][3];
  double temperature, plastic[PLASTIC_ENTRIES]; /* only sample_region fills these in */
} Sample;

enum { MAX_SAMPLES = MAX_POINTS * MAX_POINTS * MAX_POINTS };

/* Evaluates `u` at the points of the basis, x fastest, and returns their number. The ghosts of `u` must be up to
 * date. */
int sample_element(const Elements *elements, const Basis *basis, int32_t element, const double *u, Sample *samples);
int sample_region(const Region *region, const Basis *basis, int32_t element, const double *u, Sample *samples);
/* Like sample_region, and also gives reported_flux at each sample. Where the data jump at the cell's border, the
 * values inside the cell are used. */
int sample_fluxes(const Region *cells, const Basis *basis, int32_t cell, const double *u, Sample *samples,
                  double (*fluxes)[3][3]);
/* Evaluates `u` at any reference point. The sample's volume has no meaning. */
Sample sample_at(const Region *region, int32_t element, const double reference[3], const double *u);
MappedPoint map_reference_point(const Elements *elements, int32_t element, const double reference[3]);

/* The coefficients of the element's own basis functions, for one component. */
void element_values(const Elements *elements, int32_t element, const double *u, int component, double *values);
