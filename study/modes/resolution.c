/* The error of an eigenvalue is about the square of the error of its shape's gradient, which the recovery estimates. */
#include "study/modes/resolution.h"
#include "model/measure/cells/cell_results.h"
#include "model/measure/json.h"
#include "model/recovery/recovery.h"
#include "problem/warnings.h"

static const double LARGEST_ERROR = 0.02;

PetscErrorCode warn_of_coarse_mode(const Model *model, const Quantities *quantities, const GhostedVector *shape,
                                   int number, bool is_frequency) {
  PetscFunctionBeginUser;
  Model unloaded = *model; /* a shape has neither the loads' tractions nor their thermal strain */
  for (Region *region = unloaded.regions; region < unloaded.regions + REGION_COUNT; region++) {
    const Material *original = region->materials;
    *region = (Region){.elements = region->elements, .material_count = region->material_count};
    PetscCall(PetscMalloc1(region->material_count, &region->materials));
    for (int m = 0; m < region->material_count; m++) {
      region->materials[m] = original[m];
      for (int p = SOURCE; p <= TEMPERATURE_CHANGE; p++) region->materials[m].properties[p] = (Expression){0};
    }
  }
  ErrorEstimate estimate;
  json_t *found = json_object();
  const Solution solution = {&unloaded, quantities, .values = *shape};
  PetscCall(add_cell_results(&solution, found)); /* the estimate is relative to their energy */
  PetscCall(recover_fluxes(&solution, NULL, found, &estimate));
  const double error = pow(number_at(found, "relative_error"), 2) / (is_frequency ? 2 : 1);
  if (error > LARGEST_ERROR)
    warn(WARNING_COARSE_MESH,
         "the mesh is too coarse for mode %d, whose value is about %.2g%% too high; raise degree, or refine", number,
         100 * error);
  json_decref(found);
  PetscCall(error_estimate_destroy(&estimate));
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(PetscFree(unloaded.regions[r].materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}
