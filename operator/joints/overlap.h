/* Integrates over the part of a face that lies opposite another face. */
#pragma once
#include "operator/geometry/mapping.h"

/* The first index is 0 for the face itself, and 1 for the other. */
typedef struct {
  double reference[2][3];
  MappedPoint on[2];
  double weight; /* an area on the face itself. It is negative where a piece takes back what another has added */
} OverlapPoint;

typedef void OverlapVisitor(void *context, const OverlapPoint *point);

/* The overlap is cut into quadrilaterals, and each gets the rule's points along both directions. */
void visit_overlap(const Elements *faces, int32_t face, const Elements *others, int32_t other, const Rule *rule,
                   OverlapVisitor *visit, void *context);

/* A point of a face or of a cell, without its volume. */
MappedPoint map_through(const Elements *elements, int32_t element, const double at[3]);
