/* Elements with their materials, on the host and, while set-up needs them, at the operator's place. */
#pragma once
#include "operator/material.h"
#include <petscsys.h>

/* The regions of a mesh. */
enum { CELLS, FACES, REGION_COUNT };

typedef struct {
  Elements elements;
  int material_count;
  Material *materials;

  Place place;
  Elements placed_elements; /* without the DoFs */
  bool borrows_placed_elements;
  Material *placed_materials;
  Instruction *placed_code;
} Region;

PetscErrorCode region_place(Region *region, Place place);
/* Borrows what is placed of `twin`, which differs only in its degree, its DoFs and the materials' properties. */
PetscErrorCode region_place_beside(Region *region, const Region *twin);
PetscErrorCode region_unplace(Region *region);
