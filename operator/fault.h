/* Checks a region before an operator is built on it. */
#pragma once
#include "operator/fault_loops.h"
#include "operator/region.h"

typedef struct {
  int kind; /* see FaultKind */
  int32_t element;
  int32_t material;
  double point[3];
} Fault;

/* The first fault of this rank's elements along the curve. The region is placed. */
PetscErrorCode region_find_fault(const Region *region, Rule rule, Fault *fault);
