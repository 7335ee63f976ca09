/* A slot is a node of a cell. At first each slot names the first slot that has the same point. */
#include "model/field/points.h"
#include "device/memory.h"
#include "host/claims.h"
#include "model/field/loops.h"
#include "model/recovery/batches.h"

typedef struct {
  const Elements *cells;
  int per_cell;
  const Basis *at_nodes; /* NULL unless the mesh is periodic */
  uint32_t *slots;
} Numbering;

static bool hangs(const Elements *cells, int32_t cell, int node) {
  return mask_of(cells, cell) && hanging_directions(mask_of(cells, cell), cells->dim, cells->degree + 1, node);
}

/* Two slots of one node are a period apart, which is at least about as far as a cell's shortest edge. */
static bool are_periodic_copies(const Numbering *numbering, uint32_t a, uint32_t b) {
  const Elements *cells = numbering->cells;
  const uint32_t nodes = (uint32_t)numbering->per_cell;
  const MappedPoint first = map_element_point(cells, numbering->at_nodes, (int32_t)(a / nodes), (int)(a % nodes)),
                    second = map_element_point(cells, numbering->at_nodes, (int32_t)(b / nodes), (int)(b % nodes));
  return distance_between(first.x, second.x) > 1e-3 * shortest_first_edge(cells, (int32_t)(a / nodes));
}

/* `firsts` has a claim for each node. */
static void share_points_in_round(const Numbering *numbering, const int *rounds, int round, uint32_t *firsts) {
  const Elements *cells = numbering->cells;
  const int count = numbering->per_cell;
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (uint32_t node = 0, slot = (uint32_t)cell * count; rounds[cells->materials[cell]] == round && (int)node < count;
         node++, slot++) {
      if (numbering->slots[slot] == NO_POINT || hangs(cells, cell, (int)node)) continue;
      stake_claim(&firsts[cells->dofs[slot]], slot);
    }
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (uint32_t node = 0, slot = (uint32_t)cell * count; rounds[cells->materials[cell]] == round && (int)node < count;
         node++, slot++) {
      if (numbering->slots[slot] == NO_POINT) continue;
      const uint32_t first = hangs(cells, cell, (int)node) ? slot : first_claimant(firsts[cells->dofs[slot]]);
      const bool is_copy = numbering->at_nodes && first != slot && are_periodic_copies(numbering, first, slot);
      numbering->slots[slot] = is_copy ? slot : first;
    }
}

static void leave_out_inner_nodes(const Model *model, const Numbering *numbering) {
  const Elements *cells = numbering->cells, *faces = &model->regions[FACES].elements;
#pragma omp parallel for
  for (size_t slot = 0; slot < (size_t)cells->count * numbering->per_cell; slot++) numbering->slots[slot] = NO_POINT;
  for (const CellFace *face = model->faces; face < model->faces + faces->count; face++)
    for (int k = 0; k < dofs_per_element(faces); k++)
      numbering->slots[(size_t)face->cell * numbering->per_cell +
                       node_on_face(type_of(cells), cells->degree, face->face, k)] = 0;
}

static PetscErrorCode give_numbers(const Numbering *numbering, int32_t *count) {
  PetscFunctionBeginUser;
  const int32_t cells = numbering->cells->count;
  const uint32_t nodes = (uint32_t)numbering->per_cell;
  uint32_t *slots = numbering->slots, *before;
  PetscCall(PetscCalloc1(cells + 1, &before));
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells; cell++)
    for (uint32_t slot = cell * nodes; slot < (cell + 1) * nodes; slot++) before[cell + 1] += slots[slot] == slot;
  for (int32_t cell = 0; cell < cells; cell++) before[cell + 1] += before[cell];
  *count = (int32_t)before[cells];
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells; cell++)
    for (uint32_t slot = cell * nodes; slot < (cell + 1) * nodes; slot++)
      if (slots[slot] == slot) slots[slot] = before[cell]++ | GIVES_VALUES;
#pragma omp parallel for
  for (uint32_t slot = 0; slot < cells * nodes; slot++)
    if (slots[slot] < NO_POINT) slots[slot] = slots[slots[slot]] & ~GIVES_VALUES;
  PetscCall(PetscFree(before));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode number_field_points(const Model *model, bool only_boundary, uint32_t **points, int32_t *count) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis at_nodes = basis_at_nodes(cells);
  Numbering numbering = {cells, dofs_per_element(cells), periodic_origin(&model->problem->mesh) ? &at_nodes : NULL,
                         NULL};
  const size_t slots = (size_t)cells->count * numbering.per_cell;
  PetscCheck(slots < NO_POINT, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "a rank has too many cells for this field; use more ranks");
  PetscCall(memory_allocate(ON_HOST, slots * sizeof(uint32_t), &numbering.slots));
  if (only_boundary) leave_out_inner_nodes(model, &numbering);
  int *rounds, round_count;
  PetscCall(PetscCalloc1(model->regions[CELLS].material_count, &rounds));
  PetscCall(assign_rounds(model, rounds, &round_count));
  for (int round = 0; round < round_count; round++) {
    uint32_t *firsts;
    PetscCall(memory_allocate(ON_HOST, ((size_t)model->dofs.owned_count + model->dofs.ghost_count) * sizeof *firsts,
                              &firsts));
    share_points_in_round(&numbering, rounds, round, firsts);
    PetscCall(memory_free(ON_HOST, &firsts));
  }
  PetscCall(PetscFree(rounds));
  PetscCall(give_numbers(&numbering, count));
  *points = numbering.slots;
  PetscFunctionReturn(PETSC_SUCCESS);
}
