#include "model/deformation/shape.h"
#include "device/memory.h"
#include "operator/fault.h"
#include "operator/sampling.h"

static void move_cell(const Elements *cells, const Basis *at_nodes, const double *u, int32_t cell, Elements *moved) {
  const CellType type = type_of(cells);
  Sample samples[MAX_SAMPLES];
  const int count = sample_element(cells, at_nodes, cell, u, samples), corners = corner_count(type);
  for (int i = 0; i < count; i++)
    for (int c = 0; c < 3; c++) {
      samples[i].x[c] += samples[i].value[c];
      if (moved->nodes) moved->nodes[3 * ((size_t)cell * count + i) + c] = samples[i].x[c];
    }
  for (int k = 0; k < corners; k++)
    memcpy(&moved->corners[3 * ((size_t)cell * corners + k)], samples[node_at_corner(type, moved->curved_degree, k)].x,
           sizeof samples->x);
  moved->shapes[cell] = moved->nodes ? SHAPE_CURVED : type.is_simplex ? SHAPE_AFFINE : SHAPE_TRILINEAR;
}

static PetscErrorCode find_if_sound(const Model *model, const Elements *cells, bool *is_sound) {
  PetscFunctionBeginUser;
  const Region *own = &model->regions[CELLS];
  Region region = {.elements = *cells, .material_count = own->material_count, .materials = own->materials};
  Fault fault;
  PetscCall(region_upload(&region, own->device));
  PetscCall(region_find_fault(&region, operator_rule(model->problem), &fault));
  PetscCall(region_free_upload(&region));
  *is_sound = fault.kind == FAULT_NONE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_sound, 1, MPI_C_BOOL, MPI_LAND, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deformed_shapes_create(const Model *model, const double *u, Elements shapes[REGION_COUNT],
                                      bool *is_sound) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements, *faces = &model->regions[FACES].elements;
  const size_t count = (size_t)cells->count;
  Elements *moved = &shapes[CELLS];
  *moved = *cells;
  moved->curved_degree = PetscMax(cells->degree, cells->curved_degree);
  moved->nodes = NULL;
  PetscCall(memory_allocate(ON_HOST, count, &moved->shapes));
  PetscCall(memory_allocate(ON_HOST, count * corners_per_element(moved) * sizeof(double[3]), &moved->corners));
  if (moved->curved_degree > 1)
    PetscCall(memory_allocate(ON_HOST, count * nodes_per_curved_element(moved) * sizeof(double[3]), &moved->nodes));
  const Basis at_nodes = basis_of(cells, lobatto_rule(moved->curved_degree + 1));
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++) move_cell(cells, &at_nodes, u, cell, moved);
  PetscCall(face_geometry_create(moved, faces->count, model->faces, &shapes[FACES]));
  shapes[FACES].materials = faces->materials;
  PetscCall(find_if_sound(model, moved, is_sound));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deformed_shapes_destroy(Elements shapes[REGION_COUNT]) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(geometry_destroy(&shapes[r]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
