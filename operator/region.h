/* Elements with their materials, on the host and, while set-up needs them, at the operator's place. */
#pragma once
#include "operator/geometry/basis.h"
#include "operator/laws/material.h"
#include "operator/structured/patches.h"
#include <petscsys.h>

/* The regions of a mesh. */
enum { CELLS, FACES, REGION_COUNT };

typedef struct Region {
  Elements elements;
  int material_count;
  Material *materials;
  Patches patches;

  Device device;
  Elements device_elements; /* without the DoFs */
  bool borrows_device_elements;
  Material *device_materials;
  Instruction *device_code;
} Region;

/* Whether the element is a box with constant, diagonal coefficients: its matrix is then made of Kronecker products. */
bool is_separable(const Region *region, int32_t element);

PetscErrorCode region_upload(Region *region, Device device);
/* Borrows what is placed of `twin`, which differs only in its degree, its DoFs and the materials' properties. */
PetscErrorCode region_upload_sharing(Region *region, const Region *twin);
/* After their constants or their time have changed. The placed arrays stay where they are. */
PetscErrorCode region_update_materials(Region *region);
PetscErrorCode region_free_upload(Region *region);

/* The region's basis at `rule`, in a new array at the region's place. */
PetscErrorCode upload_basis(const Region *region, Rule rule, Basis **placed);
