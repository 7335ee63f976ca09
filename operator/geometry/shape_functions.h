/* Every basis function of an element at one point, for the code that works with dense matrices. */
#pragma once
#include "operator/geometry/basis.h"

enum { MAX_ELEMENT_NODES = MAX_NODES * MAX_NODES * MAX_NODES };

typedef struct {
  int count;
  double value[MAX_ELEMENT_NODES], gradient[MAX_ELEMENT_NODES][3]; /* along the reference directions */
} ShapeFunctions;

/* At a point of the basis. The degree is that of the elements' field, of their curved shapes, or 1. */
void shape_functions_at(const Elements *elements, const Basis *basis, int degree, int point, ShapeFunctions *functions);

/* The same at any point of the reference cell. */
void shape_functions_through(CellType type, int degree, const double at[3], ShapeFunctions *functions);
/* The position there, and its derivatives along the reference directions. */
void shape_through(const Elements *elements, int32_t element, const double at[3], double x[3], double tangents[3][3]);

/* Turns an element's own functions into those of the DoFs that it names, which differ if some of its nodes hang. */
void constrain_shape_functions(const Elements *elements, int32_t element, ShapeFunctions *functions);
