/* Elements with their materials, on the host and, while set-up needs them, at the operator's place. */
#pragma once
#include "operator/material.h"
#include <petscsys.h>

typedef struct {
  Elements elements;
  int material_count;
  Material *materials;

  Place place;
  Elements placed_elements; /* without the DoFs */
  Material *placed_materials;
  Instruction *placed_code;
} Region;

PetscErrorCode region_place(Region *region, Place place);
PetscErrorCode region_unplace(Region *region);
