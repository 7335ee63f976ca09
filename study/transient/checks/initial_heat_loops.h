/* The loop body that integrates the initial data over one cell, and the state that stands for them. */
#pragma once
#include "device/loop.h"
#include "operator/geometry/line_values.h"
#include "operator/laws/material.h"

typedef struct {
  double capacity, heat; /* the integrals of the capacity, and of the capacity times the data */
  double surplus;        /* the state's heat minus the data's */
  double uneven_heat;    /* the integral of the capacity times the data's distance from `mean` */
  double low, high;      /* of the data */
  double gap;            /* the largest difference between the state and the data */
} CellHeat;

typedef struct {
  Elements cells;
  const Material *materials;
  const Basis *basis;
  Expression data;
  const double *state; /* [cell][node] */
  double mean;
  CellHeat *sums;
} CellHeatArgs;

PORTABLE void integrate_initial_heat(const CellHeatArgs *args, size_t item) {
  const Elements *cells = &args->cells;
  const Material *material = &args->materials[cells->materials[item]];
  const int points = args->basis->per_line;
  const double *state = args->state + item * dofs_per_element(cells);
  CellHeat sums = {0, 0, 0, 0, INFINITY, -INFINITY, 0};
  for (int line = 0; line < args->basis->lines; line++) {
    double values[MAX_POINTS];
    values_on_line(cells, args->basis, line, state, values);
    MappedLine mapped;
    map_line(cells, args->basis, (int32_t)item, line, &mapped);
    for (int q = 0; q < points; q++) {
      const MappedPoint point = map_point(&mapped, q);
      const double capacity = point.volume * property_at(material, CAPACITY, point.x);
      const double datum = expression_value(&args->data, point.x);
      if (!isfinite(datum)) continue;
      const double value = values[q];
      sums.capacity += capacity;
      sums.heat += capacity * datum;
      sums.surplus += capacity * (value - datum);
      sums.uneven_heat += capacity * fabs(datum - args->mean);
      sums.gap = fmax(sums.gap, fabs(value - datum));
      sums.low = fmin(sums.low, datum);
      sums.high = fmax(sums.high, datum);
    }
  }
  args->sums[item] = sums;
}
DECLARE_LOOP(integrate_initial_heat);
