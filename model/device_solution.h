/* A solution with its cells on the model's device, for the loops that compute results there. */
#pragma once
#include "model/solution.h"

typedef struct {
  Region region;  /* shares the model's host arrays */
  Elements cells; /* with their DoFs */
  const Halving *halving;
  const double *values, *plastic_strains; /* the second is NULL unless the solid may yield */
} DeviceSolution;

PetscErrorCode device_solution_create(const Solution *solution, DeviceSolution *on_device);
PetscErrorCode device_solution_destroy(DeviceSolution *on_device);
