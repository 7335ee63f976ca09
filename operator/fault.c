#include "operator/fault.h"
#include "device/memory.h"
#include "operator/fault_loops.h"

typedef struct {
  Fault fault;
  int64_t element;
} FirstFault;

static PetscErrorCode search(const Region *region, Rule rule, bool shapes_only, ElementStates states,
                             FirstFault *earliest) {
  PetscFunctionBeginUser;
  const Elements *elements = &region->elements;
  const Basis basis = basis_of(elements, rule);
  unsigned long long first = ULLONG_MAX;
  Basis *device_basis;
  PetscCall(upload_basis(region, rule, &device_basis));
  FaultArgs args = {region->device_elements, region->device_materials, device_basis, shapes_only, NULL, states};
  PetscCall(memory_clone(region->device, &first, sizeof first, &args.first));
  RUN_SETUP_LOOP(region->device, find_fault_on_line, (size_t)elements->count * basis.lines, &args);
  PetscCall(memory_transfer(region->device, &first, args.first, sizeof first));
  PetscCall(memory_free(region->device, &args.first));
  PetscCall(memory_free(region->device, &device_basis));

  const int points = point_count(&basis);
  const int64_t element = (int64_t)(first / FAULT_KINDS / points);
  if (first == ULLONG_MAX || element >= earliest->element) PetscFunctionReturn(PETSC_SUCCESS);

  const MappedPoint point = map_element_point(elements, &basis, (int32_t)element, (int)(first / FAULT_KINDS % points));
  double nodal[MAX_NODES * MAX_NODES * MAX_NODES], values[MAX_POINTS] = {0};
  const int q = (int)(first / FAULT_KINDS % points), count = dofs_per_element(elements);
  if (states.values) {
    PetscCall(memory_transfer(region->device, nodal, &states.values[element * count], count * sizeof *nodal));
    values_on_line(elements, &basis, q / basis.per_line, nodal, values);
  }
  *earliest = (FirstFault){{(int)(first % FAULT_KINDS),
                            (int32_t)element,
                            elements->materials[element],
                            {point.x[0], point.x[1], point.x[2]},
                            values[q % basis.per_line]},
                           element};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_find_fault(const Region *region, Rule rule, Fault *fault) {
  PetscFunctionBeginUser;
  FirstFault earliest = {.element = INT64_MAX};
  PetscCall(search(region, rule, false, (ElementStates){0}, &earliest));
  /* A cell turns inside out at its corners first, and the Gauss points do not include those. */
  if (region->elements.dim == region->elements.space_dim)
    PetscCall(search(region, lobatto_rule(region->elements.curved_degree + 1), true, (ElementStates){0}, &earliest));
  *fault = earliest.fault;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_find_fault_in_state(const Region *region, Rule rule, Fault *fault) {
  PetscFunctionBeginUser;
  FirstFault earliest = {.element = INT64_MAX};
  PetscCall(search(region, rule, false, region->states, &earliest));
  *fault = earliest.fault;
  PetscFunctionReturn(PETSC_SUCCESS);
}
