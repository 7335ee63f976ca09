/* For a scalar operator whose tensor comes from a computed field, and not from expressions. */
#pragma once
#include "operator/operator.h"

/* The material of all its cells. It gets the stored form, with nothing in it. */
static inline Material material_of_given_tensors(void) {
  return (Material){.law = LAW_FOURIER_TENSOR, .properties[CONDUCTIVITY].uses_field = true};
}

/* Gives a cell's symmetric tensors at the points of the basis. They may be indefinite. Any thread may call it. */
typedef void TensorSource(const void *context, const Basis *basis, int32_t cell, double (*tensors)[3][3]);

/* The operator is FP64, and its cells have that material. */
PetscErrorCode operator_store_tensors(Operator *op, TensorSource *source, const void *context);
