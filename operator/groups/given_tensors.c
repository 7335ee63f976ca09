#include "operator/groups/given_tensors.h"
#include "device/memory.h"
#include "operator/groups/coefficient_loops.h"
#include "operator/groups/group.h"
#include "operator/sampling.h"

static void store_cell(const CoefficientArgs *args, size_t slot, TensorSource *source, const void *context) {
  const Basis *basis = args->basis;
  const int entries = symmetric_entries(args->elements.dim);
  double tensors[MAX_SAMPLES][3][3];
  source(context, basis, args->slots[slot], tensors);
  for (int line = 0; line < basis->lines; line++) {
    MappedLine mapped;
    map_line(&args->elements, basis, args->slots[slot], line, &mapped);
    for (int q = 0; q < basis->per_line; q++) {
      const MappedPoint point = map_point(&mapped, q);
      double tensor[SYMMETRIC_ENTRIES], metric[SYMMETRIC_ENTRIES];
      for (int k = 0; k < 9; k++)
        tensor[symmetric_index(k / 3, k % 3)] = tensors[line * basis->per_line + q][k / 3][k % 3];
      pull_back(&point, tensor, point.volume, metric);
      for (int k = 0; k < entries; k++)
        store_item(args, args->stiffness, basis->lines, basis->per_line * entries, slot, line, q * entries + k,
                   metric[k]);
    }
  }
}

PetscErrorCode operator_store_tensors(Operator *op, TensorSource *source, const void *context) {
  PetscFunctionBeginUser;
  const Device device = op->layout->device;
  for (const Group *group = op->groups; group < op->groups + op->group_count; group++) {
    if (!group->stiffness) continue;
    const Elements *cells = &group->region->elements;
    const Basis basis = basis_of(cells, op->rule);
    const size_t slots = (size_t)group->schedule.batch_count * group->schedule.cells_per_batch,
                 bytes = slots * point_count(&basis) * symmetric_entries(cells->dim) * sizeof(double);
    int32_t *listed;
    CoefficientArgs args = {group->is_simplex ? ON_HOST : device, FP64, *cells, .basis = &basis,
                            .cells_per_batch = group->schedule.cells_per_batch};
    PetscCall(PetscMalloc1(slots, &listed));
    PetscCall(memory_transfer(device, listed, group->slots, slots * sizeof *listed));
    PetscCall(memory_allocate(ON_HOST, bytes, &args.stiffness));
    args.slots = listed;
#pragma omp parallel for
    for (size_t slot = 0; slot < slots; slot++)
      if (listed[slot] >= 0) store_cell(&args, slot, source, context);
    PetscCall(memory_transfer(device, group->stiffness, args.stiffness, bytes));
    PetscCall(memory_free(ON_HOST, &args.stiffness));
    PetscCall(PetscFree(listed));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
