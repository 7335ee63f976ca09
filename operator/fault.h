/* Checks a region before an operator is built on it. */
#pragma once
#include "operator/laws/faults.h"
#include "operator/region.h"

typedef struct {
  int kind; /* see FaultKind */
  int32_t element;
  int32_t material;
  double point[3];
  double state; /* the value of the solution there, if that was looked at */
} Fault;

/* Finds the fault in the first of this rank's elements that has one. The region must be uploaded. */
PetscErrorCode region_find_fault(const Region *region, Rule rule, Fault *fault);
/* The same for the data that depend on the solution, in the region's present state. */
PetscErrorCode region_find_fault_in_state(const Region *region, Rule rule, Fault *fault);
