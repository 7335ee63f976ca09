/* Elements with their materials. They live on the host, with a copy on the operator's device for as long as set-up
 * needs it. */
#pragma once
#include "operator/geometry/state.h"
#include "operator/laws/material.h"
#include "operator/structured/patch_list.h"
#include <petscsys.h>

/* The regions of a mesh. */
enum { CELLS, FACES, REGION_COUNT };

typedef struct {
  Elements elements;
  int material_count;
  Material *materials;
  Patches patches;
  const double
      *temperatures; /* [element][node] of a solid that has them, on the host. They are uploaded as its state */
  const double *plastic_strains; /* [element][entry][node] of a solid that may yield, on the host; for the results */

  const struct Joints *joints; /* of the faces, or NULL if no rank has any */
  double joint_scale;          /* the factor on their conductances, as on the materials */

  Device device;
  Elements device_elements; /* without the DoFs */
  bool borrows_device_elements;
  Material *device_materials;
  Instruction *device_code;

  ElementStates states;
  const int32_t *state_dofs; /* the elements' DoFs on the device, once there is a state */
  const Halving *state_halving;
} Region;

/* Whether the element is a box with constant, diagonal coefficients: its matrix is then made of Kronecker products. */
bool is_separable(const Region *region, int32_t element);
bool any_material(const Region *region, bool (*has)(const Material *));

PetscErrorCode region_upload(Region *region, Device device);
/* Like region_upload, but it borrows the uploaded elements of `owner`. That region may differ only in its degree,
 * its DoFs and its materials' properties. */
PetscErrorCode region_upload_sharing(Region *region, const Region *owner);
/* Uploads the materials again after their constants or the time have changed. The arrays on the device keep their
 * addresses. */
PetscErrorCode region_update_materials(Region *region);
/* Sets one of the region's states to a vector's values. Those are on its device, with their ghosts. */
PetscErrorCode region_set_state(Region *region, const double *values, double **state);
/* Frees the states too. */
PetscErrorCode region_free_upload(Region *region);

/* The region's basis at `rule`, in a new array on the region's device. */
PetscErrorCode upload_basis(const Region *region, Rule rule, Basis **uploaded);
/* Folded copies of the expressions, and their code, in two new arrays on the device. `uploaded` points at a pointer. */
PetscErrorCode upload_expressions(Device device, int count, const Expression *expressions, void *uploaded,
                                  Instruction **uploaded_code);
