#include "study/nonlinear/frozen_operator.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "operator/laws/nonlinear.h"

bool needs_frozen_operator(const Problem *problem) {
  bool needs = false;
  for (int m = 0; m < problem->materials.count; m++)
    needs |= moduli_use_temperature(&problem->materials.entries[m].material);
  for (int b = 0; b < problem->boundaries.count; b++) needs |= problem->boundaries.entries[b].material.slides;
  return needs;
}

int count_material_means(const Model *model) {
  return model->regions[CELLS].material_count + model->regions[FACES].material_count;
}

static double finite_or_zero(double value) { return isfinite(value) ? value : 0; }

/* An element counts at its center, with the mean of its corners' values. */
static void add_elements(const Region *region, const double *values, MaterialMeans *sums, double *sizes) {
  const Elements *elements = &region->elements;
  const Basis at_center = basis_of(elements, gauss_rule(1));
  const int corners = corners_per_element(elements);
  for (int32_t e = 0; e < elements->count; e++) {
    const int m = elements->materials[e];
    const Material *material = &region->materials[m];
    if (!is_nonlinear(material) && !moduli_use_temperature(material)) continue;
    const MappedPoint center = map_element_point(elements, &at_center, e, 0);
    double u = 0;
    for (int k = 0; k < corners; k++)
      u += (region->temperatures ? region->temperatures[(size_t)e * dofs_per_element(elements) +
                                                        node_at_corner(type_of(elements), elements->degree, k)]
                                 : values[corner_dof(elements, e, k)]) /
           corners;
    sizes[m] += center.volume;
    sums[m].value += center.volume * u;
    if (region->temperatures) continue;
    sums[m].reaction += center.volume * fmax(0, finite_or_zero(loss_at(material, center.x, u).slope));
    sums[m].capacity += center.volume * fabs(finite_or_zero(gain_at(material, center.x, u, u).slope));
  }
}

/* A spring that is as stiff as the cell behind the face holds it well enough, and is soft enough for the smoother. */
static void add_sliding_faces(const Model *model, MaterialMeans *sums, double *sizes) {
  const Region *cells = &model->regions[CELLS];
  const Elements *faces = &model->regions[FACES].elements;
  const Basis at_center = basis_of(faces, gauss_rule(1));
  for (int32_t face = 0; face < faces->count; face++) {
    if (!is_sliding(model, face)) continue;
    const MappedPoint center = map_element_point(faces, &at_center, face, 0);
    const Material *behind = &cells->materials[cells->elements.materials[model->faces[face].cell]];
    sizes[faces->materials[face]] += center.volume;
    sums[faces->materials[face]].reaction +=
        center.volume * fabs(finite_or_zero(property_at(behind, MODULUS, center.x))) / longest_first_edge(faces, face);
  }
}

PetscErrorCode measure_material_means(const Model *model, const GhostedVector *u, MaterialMeans *means) {
  PetscFunctionBeginUser;
  const int count = count_material_means(model), first_of_faces = model->regions[CELLS].material_count;
  GhostedVector on_host = {0};
  double *sizes;
  PetscCall(PetscCalloc1(count, &sizes));
  PetscCall(PetscArrayzero(means, count));
  if (u) {
    PetscCall(vector_create(&model->host_layout, &on_host));
    PetscCall(vector_copy(u, &on_host));
    PetscCall(update_ghosts(&on_host));
  }
  add_elements(&model->regions[CELLS], on_host.values, means, sizes);
  add_elements(&model->regions[FACES], on_host.values, means + first_of_faces, sizes + first_of_faces);
  if (model->slides.has_any) add_sliding_faces(model, means + first_of_faces, sizes + first_of_faces);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, means, count * (int)(sizeof *means / sizeof(double)), MPI_DOUBLE, MPI_SUM,
                             model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sizes, count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  for (int m = 0; m < count; m++)
    if (sizes[m] > 0)
      means[m] =
          (MaterialMeans){means[m].value / sizes[m], means[m].reaction / sizes[m], means[m].capacity / sizes[m], 0};
  PetscCall(vector_destroy(&on_host));
  PetscCall(PetscFree(sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double conductivity_trace(const Material *material, const double x[3], double u) {
  double tensor[SYMMETRIC_ENTRIES], slopes[SYMMETRIC_ENTRIES];
  conductivity_tangent(material, x, u, tensor, slopes);
  return tensor[symmetric_index(0, 0)] + tensor[symmetric_index(1, 1)] + tensor[symmetric_index(2, 2)];
}

PetscErrorCode measure_conductivity_ratios(const Model *model, const MaterialMeans *means, const GhostedVector *u,
                                           GhostedVector *ratios) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[CELLS];
  const Elements *cells = &region->elements;
  const Basis at_center = basis_of(cells, gauss_rule(1));
  const int nodes = dofs_per_element(cells);
  GhostedVector values, on_host;
  PetscCall(vector_create(&model->host_layout, &values));
  PetscCall(vector_create(&model->host_layout, &on_host));
  PetscCall(vector_copy(u, &values));
  PetscCall(vector_combine((Combination){.shift = 1}, &on_host));
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const Material *material = &region->materials[cells->materials[cell]];
    if (!conductivity_is_nonlinear(material)) continue;
    const MappedPoint center = map_element_point(cells, &at_center, cell, 0);
    const double frozen = conductivity_trace(material, center.x, means[cells->materials[cell]].value);
    for (const int32_t *dof = &cells->dofs[(size_t)cell * nodes], *end = dof + nodes; dof < end; dof++) {
      if (*dof >= model->dofs.owned_count || model->constrained[*dof]) continue;
      const double ratio = frozen / conductivity_trace(material, center.x, values.values[*dof]);
      if (ratio > 0 && isfinite(ratio)) on_host.values[*dof] = ratio;
    }
  }
  PetscCall(vector_copy(&on_host, ratios));
  PetscCall(vector_destroy(&values));
  PetscCall(vector_destroy(&on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Material freeze(const Material *material, MaterialMeans means, Instruction **code) {
  Material frozen = {.law = material->law,
                     .is_orthotropic = material->is_orthotropic,
                     .has_springs = material->has_springs || material->slides,
                     .capacity_weight = material->capacity_weight};
  for (int p = 0; p < SOURCE; p++) {
    const Expression *property = &material->properties[p];
    frozen.properties[p] = property->uses_field ? expression_frozen(property, means.value, *code) : *property;
    *code += (size_t)2 * property->length;
  }
  if (loss_is_nonlinear(material)) frozen.properties[REACTION] = (Expression){.constant = means.reaction};
  if (gain_is_nonlinear(material)) frozen.properties[CAPACITY] = (Expression){.constant = means.capacity};
  if (means.grounding > 0 && !material->has_springs) {
    frozen.has_springs = true;
    frozen.properties[REACTION] = frozen.properties[NORMAL_SPRING] = (Expression){.constant = means.grounding};
  }
  if (material->slides) frozen.properties[NORMAL_SPRING] = (Expression){.constant = means.reaction};
  return frozen;
}

PetscErrorCode frozen_operator_create(const Model *model, const MaterialMeans *means, const Elements *shapes,
                                      FrozenOperator *frozen) {
  PetscFunctionBeginUser;
  size_t length = 1;
  for (const Region *region = model->regions; region < model->regions + REGION_COUNT; region++)
    for (int m = 0; m < region->material_count; m++)
      for (int p = 0; p < SOURCE; p++) length += (size_t)2 * region->materials[m].properties[p].length;
  *frozen =
      (FrozenOperator){.time = model->code.time, .capacity_weight = model->regions[CELLS].materials->capacity_weight};
  PetscCall(PetscMalloc1(length, &frozen->code));
  Instruction *next = frozen->code;
  for (int r = 0; r < REGION_COUNT; r++) {
    const Region *original = &model->regions[r];
    Region *region = &frozen->regions[r];
    *region = (Region){.elements = shapes ? shapes[r] : original->elements,
                       .material_count = original->material_count,
                       .patches = original->patches,
                       .joints = original->joints,
                       .joint_scale = 1};
    PetscCall(PetscMalloc1(region->material_count, &region->materials));
    for (int m = 0; m < region->material_count; m++)
      region->materials[m] = freeze(&original->materials[m], *means++, &next);
    PetscCall(shapes ? region_upload(region, original->device) : region_upload_sharing(region, original));
  }
  PetscCall(operator_create(&model->layout, operator_settings(model->op), REGION_COUNT, frozen->regions,
                            model->constrained, &frozen->op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode frozen_operator_destroy(FrozenOperator *frozen) {
  PetscFunctionBeginUser;
  PetscCall(operator_destroy(frozen->op));
  for (int r = 0; r < REGION_COUNT; r++) {
    PetscCall(region_free_upload(&frozen->regions[r]));
    PetscCall(PetscFree(frozen->regions[r].materials));
  }
  PetscCall(PetscFree(frozen->code));
  *frozen = (FrozenOperator){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
