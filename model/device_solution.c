#include "model/device_solution.h"
#include "device/memory.h"
#include "operator/laws/von_mises.h"

PetscErrorCode device_solution_create(const Solution *solution, DeviceSolution *on_device) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Region *region = &model->regions[CELLS];
  const Elements *cells = &region->elements;
  const Device device = model->hardware.device;
  *on_device = (DeviceSolution){.region = {.elements = *cells,
                                           .material_count = region->material_count,
                                           .materials = region->materials,
                                           .temperatures = region->temperatures}};
  PetscCall(region_upload(&on_device->region, device));
  on_device->cells = on_device->region.device_elements;
  PetscCall(memory_mirror(device, cells->dofs, (size_t)cells->count * dofs_per_element(cells) * sizeof(int32_t),
                          &on_device->cells.dofs));
  PetscCall(memory_mirror(device, halving_of_degree(cells->degree), sizeof(Halving), &on_device->halving));
  PetscCall(memory_mirror(device, solution->values.values, local_length(&model->layout) * sizeof(double),
                          &on_device->values));
  PetscCall(memory_mirror(device, region->plastic_strains,
                          (size_t)cells->count * PLASTIC_ENTRIES * dofs_per_element(cells) * sizeof(double),
                          &on_device->plastic_strains));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode device_solution_destroy(DeviceSolution *on_device) {
  PetscFunctionBeginUser;
  void *arrays[] = {&on_device->cells.dofs, &on_device->halving, &on_device->values, &on_device->plastic_strains};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(memory_unmirror(on_device->region.device, arrays[a]));
  PetscCall(region_free_upload(&on_device->region));
  PetscFunctionReturn(PETSC_SUCCESS);
}
