/* The temperature at the nodes and the points of elements: the solution that a nonlinear operator is linearized about,
 * or what a solid is given. */
#pragma once
#include "operator/geometry/line_values.h"

/* The arrays are indexed [element][node], and are on the elements' device. */
typedef struct {
  double *values;  /* NULL if there is no state */
  double *earlier; /* at the start of a time step; NULL without one */
} ElementStates;

typedef struct {
  double values[MAX_POINTS], earlier[MAX_POINTS];
} LineStates;

PORTABLE_CALLED void states_on_line(const Elements *elements, const Basis *basis, ElementStates states, int32_t element,
                                    int line, LineStates *on_line) {
  const size_t first = (size_t)element * dofs_per_element(elements);
  values_on_line(elements, basis, line, &states.values[first], on_line->values);
  if (states.earlier) values_on_line(elements, basis, line, &states.earlier[first], on_line->earlier);
  for (int q = 0; q < basis->per_line && !states.earlier; q++) on_line->earlier[q] = on_line->values[q];
}
