#include "solver/multigrid/space.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "operator/fault.h"

PetscErrorCode level_materials_create(const Region *regions, double scale, LevelMaterials *materials) {
  PetscFunctionBeginUser;
  size_t length = 0;
  for (int r = 0; r < REGION_COUNT; r++)
    for (int m = 0; m < regions[r].material_count; m++)
      for (int p = 0; p < SOURCE; p++) length += (size_t)regions[r].materials[m].properties[p].length + SCALING_STEPS;
  PetscCall(PetscMalloc1(length, &materials->code));
  Instruction *next = materials->code;
  materials->scale = scale;
  for (int r = 0; r < REGION_COUNT; r++) {
    PetscCall(PetscCalloc1(regions[r].material_count, &materials->of_region[r]));
    for (int m = 0; m < regions[r].material_count; m++) {
      Material *material = &materials->of_region[r][m];
      material->law = regions[r].materials[m].law;
      material->is_orthotropic = regions[r].materials[m].is_orthotropic;
      material->has_springs = regions[r].materials[m].has_springs;
      material->capacity_weight = regions[r].materials[m].capacity_weight;
      for (int p = 0; p < SOURCE; p++) {
        material->properties[p] = expression_scaled(&regions[r].materials[m].properties[p],
                                                    operator_is_linear_in(p) ? scale : 1, p == REACTION, next);
        next += material->properties[p].length;
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_materials_destroy(LevelMaterials *materials) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(PetscFree(materials->of_region[r]));
  PetscCall(PetscFree(materials->code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode space_create_layout(LevelSpace *space) {
  return ghost_layout_create_for(space_components(space), space->mesh.comm, HOST_HARDWARE, FP64,
                                 ghost_pattern_of(&space->dofs), &space->layout);
}

PetscErrorCode space_create_on_host(const Discretization *fine, const LevelMaterials *materials, LevelSpace *space) {
  PetscFunctionBeginUser;
  *space = (LevelSpace){.kind = SPACE_FINEST,
                        .fine = fine,
                        .mesh = *fine->mesh,
                        .dofs = *fine->dofs,
                        .faces = (CellFace *)fine->faces,
                        .constrained = (bool *)fine->constrained};
  PetscCall(space_create_layout(space));
  for (int r = 0; r < REGION_COUNT; r++) {
    space->regions[r] = (Region){.elements = fine->regions[r].elements,
                                 .material_count = fine->regions[r].material_count,
                                 .materials = materials->of_region[r],
                                 .patches = fine->regions[r].patches,
                                 .joints = fine->regions[r].joints,
                                 .joint_scale = materials->scale};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode space_create_finest(const Discretization *fine, const LevelMaterials *materials, LevelSpace *space) {
  PetscFunctionBeginUser;
  PetscCall(space_create_on_host(fine, materials, space));
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(region_upload_sharing(&space->regions[r], &fine->regions[r]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nesting_on_same_cells(const LevelSpace *space, int degree, Nesting *nesting) {
  PetscFunctionBeginUser;
  const Elements *cells = &space->regions[CELLS].elements;
  const size_t per_cell = (size_t)dofs_per_element(cells);
  *nesting = (Nesting){
      .type = type_of(cells), .fine_nodes = cells->degree + 1, .coarse_nodes = degree + 1, .cell_count = cells->count};
  PetscCall(memory_allocate(ON_HOST, cells->count * per_cell * sizeof(int32_t), &nesting->fine_dofs));
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++) {
    int32_t *dofs =
        memcpy(&nesting->fine_dofs[cell * per_cell], &cells->dofs[cell * per_cell], per_cell * sizeof *dofs);
    const unsigned mask = mask_of(cells, cell);
    for (int node = 0; mask && node < (int)per_cell; node++)
      if (hanging_directions(mask, cells->dim, cells->degree + 1, node)) dofs[node] = -1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nesting_destroy(Nesting *nesting) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(ON_HOST, &nesting->fine_dofs));
  PetscCall(cell_migration_destroy(&nesting->migration));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode space_lower_degree(const LevelSpace *space, LevelSpace *coarse, Nesting *nesting) {
  PetscFunctionBeginUser;
  const int degree = next_lower_degree(mesh_type(&space->mesh), space_degree(space));
  int32_t *origins, *new_entries;
  *coarse =
      (LevelSpace){.kind = SPACE_OF_LOWER_DEGREE, .fine = space->fine, .mesh = space->mesh, .faces = space->faces};
  PetscCall(dofs_lower(&space->mesh, &space->dofs, space_degree(space), degree, &coarse->dofs, &origins));

  Elements *cells = &coarse->regions[CELLS].elements, *faces = &coarse->regions[FACES].elements;
  const Elements *fine_faces = &space->regions[FACES].elements;
  *cells = space->regions[CELLS].elements;
  cells->degree = degree;
  cells->dofs = coarse->dofs.of_cells;
  cells->masks = coarse->dofs.masks;
  PetscCall(face_geometry_create(cells, fine_faces->count, coarse->faces, faces));
  faces->materials = fine_faces->materials;
  for (int r = 0; r < REGION_COUNT; r++) {
    coarse->regions[r].material_count = space->regions[r].material_count;
    coarse->regions[r].materials = space->regions[r].materials;
    coarse->regions[r].joints = space->regions[r].joints;
    coarse->regions[r].joint_scale = space->regions[r].joint_scale;
    PetscCall(region_upload_sharing(&coarse->regions[r], &space->fine->regions[r]));
  }
  PetscCall(patches_create(space->fine->structure, space_device(space), coarse->regions, &coarse->dofs, &new_entries));
  PetscCall(space_create_layout(coarse));
  const size_t length = local_length(&coarse->layout);
  PetscCall(PetscMalloc1(length, &coarse->constrained));
  const size_t components = (size_t)space_components(space);
#pragma omp parallel for
  for (size_t i = 0; i < length / components; i++)
    memcpy(&coarse->constrained[components * (new_entries ? (size_t)new_entries[i] : i)],
           &space->constrained[components * origins[i]], components);
  PetscCall(PetscFree(origins));
  PetscCall(PetscFree(new_entries));
  PetscCall(nesting_on_same_cells(space, degree, nesting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode space_destroy(LevelSpace *space) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(region_free_upload(&space->regions[r]));
  PetscCall(ghost_layout_destroy(&space->layout));
  if (space->kind != SPACE_FINEST) {
    PetscCall(geometry_destroy(&space->regions[FACES].elements));
    PetscCall(patches_destroy(&space->regions[CELLS].patches));
    PetscCall(dofs_destroy(&space->dofs));
    PetscCall(PetscFree(space->constrained));
  }
  if (space->kind == SPACE_OF_LARGER_CELLS) {
    PetscCall(geometry_destroy(&space->regions[CELLS].elements));
    for (int r = 0; r < REGION_COUNT; r++) PetscCall(PetscFree(space->regions[r].elements.materials));
    PetscCall(PetscFree(space->faces));
    PetscCall(mesh_destroy(&space->mesh));
  }
  *space = (LevelSpace){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool space_has_contrast(const LevelSpace *space) {
  const Region *region = &space->regions[CELLS];
  for (int m = 0; m < region->material_count; m++)
    if (stiffness_varies(&region->materials[m]) || !expressions_match(&region->materials[m].properties[CONDUCTIVITY],
                                                                      &region->materials[0].properties[CONDUCTIVITY]))
      return true;
  return false;
}

PetscErrorCode space_is_valid(const LevelSpace *space, bool *is_valid) {
  PetscFunctionBeginUser;
  *is_valid = true;
  for (int r = 0; r < REGION_COUNT; r++) {
    Fault fault;
    PetscCall(region_find_fault(&space->regions[r], gauss_rule(space_degree(space) + 1), &fault));
    *is_valid &= fault.kind == FAULT_NONE;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_valid, 1, MPI_C_BOOL, MPI_LAND, space->mesh.comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_free_node(const LevelSpace *space, int32_t node) {
  const int components = space_components(space);
  for (int c = 0; c < components; c++)
    if (!space->constrained[node * components + c]) return true;
  return false;
}

PetscErrorCode space_number(const LevelSpace *space, bool only_free, PetscInt **numbers, int32_t *owned_count) {
  PetscFunctionBeginUser;
  GhostedVector global;
  const GhostLayout *layout = &space->layout;
  PetscCall(vector_create(layout, &global));
  int64_t count = 0, next;
  const int components = space_components(space);
  for (int32_t i = 0; i < layout->pattern.owned_count; i++) count += !only_free || is_free_node(space, i / components);
  PetscCallMPI(MPI_Scan(&count, &next, 1, MPI_INT64_T, MPI_SUM, layout->comm));
  next -= count;
  for (int32_t i = 0; i < layout->pattern.owned_count; i++) {
    global.values[i] = space->constrained[i] ? -1 : (double)next;
    next += !only_free || is_free_node(space, i / components);
  }
  PetscCall(update_ghosts(&global));
  PetscCall(PetscMalloc1(local_length(layout), numbers));

#pragma omp parallel for
  for (size_t i = 0; i < local_length(layout); i++) (*numbers)[i] = (PetscInt)global.values[i];
  *owned_count = (int32_t)count;
  PetscCall(vector_destroy(&global));
  PetscFunctionReturn(PETSC_SUCCESS);
}

DiscretizationSize space_estimate_coarser(DiscretizationSize fine) {
  DiscretizationSize coarse = fine;
  if (fine.degree > 1) {
    coarse.degree = next_lower_degree(fine.type, fine.degree);
    coarse.dofs *= pow((double)coarse.degree / fine.degree, fine.type.dim);
    return coarse;
  }
  const int family = 1 << fine.type.dim;
  coarse.shapes = (ShapeShares){fine.shapes.affine, fine.shapes.trilinear + fine.shapes.curved, 0};
  coarse.curved_degree = 0;
  coarse.cells /= family;
  coarse.dofs /= family;
  coarse.cells_per_tree /= family;
  return coarse;
}

double space_estimate_coarsening_bytes(const DiscretizationSize *fine, const DiscretizationSize *coarse) {
  const double numbering = dofs_estimate_bytes(coarse->type, coarse->degree, coarse->cells);
  if (fine->degree > 1) return numbering;
  /* Merging cells also makes a new mesh with its geometry, from a marked copy of the fine forest. */
  enum { OTHER_BYTES_PER_COARSE_CELL = 145, BYTES_PER_FINE_CELL = 30 };
  return numbering + geometry_estimate_bytes(coarse->type, 0, coarse->cells) +
         coarse->cells * OTHER_BYTES_PER_COARSE_CELL + fine->cells * BYTES_PER_FINE_CELL;
}
