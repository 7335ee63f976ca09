/* The solution and its recovered flux at points that the cells share, in single precision. They are computed on the
 * model's device, and kept on the host. Within each cell the points are equidistant. */
#pragma once
#include "model/field/loops.h"
#include "model/recovery/recovery.h"
#include "operator/sampling.h"

typedef struct {
  const Elements *cells;
  int32_t point_count; /* on this rank */
  uint32_t *points;    /* [cell][node] */
  /* Single precision, unless the cells are too small for that, so far from the origin. All ranks have the same. */
  Precision precision;
  void *positions;
  float *values;
  FieldPointArgs on_device; /* while it is being computed */
} NodalField;

/* These three are collective. The first begins a field, which its visitor fills in during a recovery. The second ends
 * it. The third does all of that, with a recovery of its own. */
PetscErrorCode nodal_field_begin(const Model *model, NodalField *field, RecoveryVisitor *visitor);
PetscErrorCode nodal_field_end(const Model *model, NodalField *field);
PetscErrorCode nodal_field_create(const Solution *solution, NodalField *field);
PetscErrorCode nodal_field_destroy(NodalField *field);
double nodal_field_estimate_bytes(const DiscretizationSize *size, bool only_boundary);

static inline int32_t point_of_node(const NodalField *field, int32_t cell, int node) {
  return (int32_t)(field->points[(size_t)cell * dofs_per_element(field->cells) + node] & ~GIVES_VALUES);
}

static inline void read_field_point(const NodalField *field, size_t point, double value[3], double flux[3][3]) {
  const int components = components_of(field->cells);
  const float *values = &field->values[point * values_per_point(field->cells)];
  for (int c = 0; c < 3; c++) {
    value[c] = c < components ? values[c] : 0;
    for (int d = 0; d < 3; d++) flux[c][d] = values[components + (components > 1 ? symmetric_index(c, d) : d)];
  }
}
