#include "operator/groups/memory_estimate.h"
#include "operator/groups/coefficient_loops.h"
#include "operator/structured/bricks.h"
#include "operator/structured/patches.h"

static bool will_have(const DiscretizationSize *size, bool (*has_property)(const Material *)) {
  for (int m = 0; m < size->material_count; m++)
    if (has_property(&size->materials[m])) return true;
  return false;
}

static bool may_be_structured(const DiscretizationSize *size) {
  return size->settings.structure != STRUCTURE_NONE && size->components == 1 && has_only_boxes(size) &&
         !will_have(size, stiffness_varies) && !will_have(size, reaction_varies) && !will_have(size, is_nonlinear);
}

static bool has_tiles(const DiscretizationSize *size) {
  return may_be_structured(size) && looks_for_patches(STRUCTURE_LARGE, size->device, size->degree);
}

bool operator_will_be_structured(const DiscretizationSize *size) {
  const int side = brick_side(size->degree);
  return has_tiles(size) || (may_be_structured(size) && side > 1 && size->cells_per_tree >= pow(side, size->type.dim));
}

double operator_estimate_index_bytes(const DiscretizationSize *size) {
  /* A cluster has about twice its share of the nodes, since it shares those on its surface. */
  if (size->type.is_simplex) return (size->cells * nodes_per_cell(size) + 2 * size->dofs) * sizeof(uint32_t);
  if (has_tiles(size)) return 0;
  const int side = operator_will_be_structured(size) ? brick_side(size->degree) : 1;
  return size->cells * size->components * sizeof(uint32_t) * pow(size->degree + 1.0 / side, size->type.dim);
}

double operator_estimate_brick_list_bytes(const DiscretizationSize *size) {
  return operator_will_be_structured(size) ? 2 * operator_estimate_index_bytes(size) : 0;
}

/* The share of the cells that store their geometry at the points. */
static double stored_share(const DiscretizationSize *size, bool varies, bool is_tensor) {
  return varies && (is_tensor || size->type.is_simplex) ? 1 : size->shapes.curved;
}

static bool is_orthotropic(const Material *material) { return material->is_orthotropic; }

static bool has_parameters_at_points(const Material *material) {
  return stiffness_varies(material) && !is_uniformly_orthotropic(material);
}

/* These two return the mean count of numbers that a cell stores. */
static double numbers_in_coupled_form(const DiscretizationSize *size, double points) {
  const Elements cells = {.dim = size->type.dim, .is_vector = true};
  const int affine = constant_count(&cells, FORM_AFFINE), trilinear = constant_count(&cells, FORM_TRILINEAR);
  const double per_point =
      parameter_count(will_have(size, is_orthotropic)) * will_have(size, has_parameters_at_points) +
      stored_share(size, will_have(size, has_parameters_at_points), false) * stiffness_entries(&cells, FORM_STORED);
  return affine + size->shapes.trilinear * (trilinear - affine) + points * per_point;
}

static double numbers_in_scalar_forms(const DiscretizationSize *size, double points) {
  const Elements cells = {.dim = size->type.dim};
  const ShapeShares shapes = size->shapes;
  double per_point = 0;
  for (int m = 0; m < size->material_count; m++) {
    const Material *material = &size->materials[m];
    const double stored = stored_share(size, stiffness_varies(material), material->law == LAW_FOURIER_TENSOR);
    per_point = fmax(per_point, stored * (stiffness_entries(&cells, FORM_STORED) + has_reaction(material)) +
                                    (1 - stored) * (stiffness_varies(material) + reaction_varies(material)));
  }
  const Form cheapest = per_point > 0 || shapes.affine > 0 ? FORM_AFFINE : FORM_KRONECKER;
  return points * per_point + (1 - shapes.trilinear - shapes.curved) * constant_count(&cells, cheapest) +
         shapes.trilinear * constant_count(&cells, FORM_TRILINEAR);
}

double operator_estimate_bytes(const DiscretizationSize *size, Precision precision) {
  const double indices = operator_estimate_index_bytes(size);
  if (operator_will_be_structured(size)) return indices;
  const Quadrature quadrature = precision == FP64 ? size->settings.quadrature : QUADRATURE_GAUSS;
  const Elements cells = {.dim = size->type.dim, .is_simplex = size->type.is_simplex, .degree = 1, .curved_degree = 1};
  const Basis basis = basis_of(&cells, quadrature_rule(quadrature, size->degree));
  const double points = point_count(&basis);
  const double numbers = (size->components > 1 ? numbers_in_coupled_form : numbers_in_scalar_forms)(size, points);
  const double schedule_bytes_per_cell = 2 * sizeof(int32_t);
  return indices + size->cells * ((double)entry_bytes(precision) * numbers + schedule_bytes_per_cell);
}

/* The cells of bricks and tiles need their own indices only for integrals. */
double operator_estimate_setup_bytes(const DiscretizationSize *size) {
  return operator_will_be_structured(size) ? dofs_estimate_bytes(size->type, size->degree, size->cells) : 0;
}

/* The indices on their way to the GPU, and for each DoF a flag and the schedule's scratch number. */
double operator_estimate_staging_bytes(const DiscretizationSize *size) {
  return dofs_estimate_bytes(size->type, size->degree, size->cells) + operator_estimate_index_bytes(size) +
         operator_estimate_brick_list_bytes(size) + size->dofs * (sizeof(bool) + sizeof(uint32_t));
}
