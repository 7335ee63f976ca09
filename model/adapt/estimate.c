/* The faces' points are numbered like DoFs, so the ghost exchange brings the two sides of a face together,
 * whatever their ranks and orientations. Outward fluxes add up to the jump. On a hanging face only the large side adds
 * its flux; the small sides interpolate it, and send their jumps back. Components take turns. */
#include "model/adapt/estimate.h"
#include "ghost/exchange.h"
#include "model/fixed_values.h"
#include "operator/laws/law.h"
#include "operator/sampling.h"
#include <float.h>

enum { MAX_FACE_POINTS = MAX_NODES * MAX_NODES };

typedef struct {
  const Model *model;
  const double *solution;
  int component;
  int faces, per_face; /* of each cell; points */
  Rule rule;
  PartBasis on_faces;
  Halving halving; /* between the points of the rule */
  Dofs points;
  double *fluxes;  /* [cell][face][point]: outward; on the boundary, less what the condition asks for */
  double *weights; /* [cell][face]: of the mean square */
  GhostedVector sums, small_sides;
} Estimator;

/* A simplex's faces can number only a lattice of points, which the midpoint rule stands for. */
static Rule face_rule(bool is_simplex, int count) {
  Rule rule = {.count = count};
  for (int i = 0; i < count; i++) rule.points[i] = (i + 0.5) / count, rule.weights[i] = 1.0 / count;
  return is_simplex ? rule : gauss_rule(count);
}

static void prepare_rules(Estimator *estimator) {
  const Rule *rule = &estimator->rule;
  estimator->halving.nodes = rule->count;
  for (int i = 0; i < rule->count; i++) {
    for (int j = 0; j < rule->count; j++) {
      double *weight = &estimator->halving.weights[i][j];
      *weight = 1;
      for (int k = 0; k < rule->count; k++)
        if (k != j) *weight *= (rule->points[i] / 2 - rule->points[k]) / (rule->points[j] - rule->points[k]);
    }
  }
  basis_on_faces(&estimator->model->regions[CELLS].elements, estimator->rule, &estimator->on_faces);
}

/* NULL for a face inside the mesh. */
static const Material *condition_on(const Estimator *estimator, int32_t cell, int face, bool *is_fixed) {
  const Model *model = estimator->model;
  *is_fixed = false;
  if (!is_boundary_face(model->mesh, cell, face)) return NULL;
  const Region *region = &model->regions[FACES];
  int32_t low = 0, high = region->elements.count - 1;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    const CellFace listed = model->faces[middle];
    if (listed.cell < cell || (listed.cell == cell && listed.face < face))
      low = middle + 1;
    else
      high = middle;
  }
  *is_fixed = is_sliding(model, low) || is_joined(model, low) ||
              (fixing_entry(model, low) && fixing_entry(model, low)->value_origins[estimator->component]);
  return &region->materials[region->elements.materials[low]];
}

static void measure_cell(const Estimator *estimator, int32_t cell) {
  const Region *region = &estimator->model->regions[CELLS];
  const Elements *cells = &region->elements;
  const Material *material = &region->materials[cells->materials[cell]];
  const Basis *basis = &estimator->on_faces.basis;
  const int component = estimator->component;
  Sample samples[MAX_SAMPLES];
  double fluxes[MAX_SAMPLES][3][3];
  sample_fluxes(region, basis, cell, estimator->solution, samples, fluxes);
  for (int face = 0; face < estimator->faces; face++) {
    const size_t side = (size_t)cell * estimator->faces + face;
    bool is_fixed;
    estimator->weights[side] = 0;
    memset(&estimator->fluxes[side * estimator->per_face], 0, estimator->per_face * sizeof(double));
    const Material *condition = condition_on(estimator, cell, face, &is_fixed);
    MappedPoint point;
    for (int k = 0; k < estimator->per_face && !is_fixed; k++) {
      const int index = estimator->on_faces.points[face][k];
      const Sample *sample = &samples[index];
      if (k == 0 || cells->shapes[cell] > SHAPE_AFFINE) point = map_element_point(cells, basis, cell, index);
      double across[3];
      face_conormal(type_of(cells), face, point.inverse, across);
      const double length = sqrt(dot_product(across, across));
      double tensor[SYMMETRIC_ENTRIES], conducted[3], inside[3] = {sample->x[0], sample->x[1], sample->x[2]};
      move_off_border(cells, cell, material, &basis->rule, inside);
      const Response response = response_at(material, inside, sample->temperature);
      own_tensor_of(&response, component, tensor);
      apply_symmetric(tensor, across, conducted);
      for (int c = 0; c < 3; c++) point.x[c] = sample->x[c], point.normal[c] = across[c] / length;
      double flux = dot_product(fluxes[index][component], point.normal);
      if (condition) flux -= inflow_at(condition, component, &point, sample->value);
      /* Data need to be sound only inside the cells. */
      const double weight = sample->volume * length * length / (dot_product(conducted, across) * cells->degree);
      estimator->fluxes[side * estimator->per_face + k] = isfinite(flux) ? flux : 0;
      if (isfinite(weight) && weight > 0) estimator->weights[side] += condition ? weight : weight / 2;
    }
  }
}

/* The face as a 2D element that hangs whole, or in 2D as a hanging line. 0 if it does not hang. */
static unsigned hanging_face(const Estimator *estimator, int32_t cell, int face) {
  const Elements *cells = &estimator->model->regions[CELLS].elements;
  const unsigned mask = mask_of(cells, cell), normal = (unsigned)face / 2;
  const bool hangs = cells->dim == 3 ? face_hangs(mask, (int)normal) : edge_hangs(mask, 1 - (int)normal);
  if (!hangs || is_upper_half(mask, (int)normal) != face % 2) return 0;
  const unsigned whole = cells->dim == 3 ? 1u << (3 + 2) : 1u << 6;
  return whole | is_upper_half(mask, first_across((int)normal)) | is_upper_half(mask, second_across((int)normal)) << 1;
}

static double mean_square_jump(const Estimator *estimator, size_t side, unsigned hanging) {
  const CellType type = face_type(mesh_type(estimator->model->mesh));
  const size_t first = side * estimator->per_face;
  double jumps[MAX_FACE_POINTS], mean = 0;
  for (int k = 0; k < estimator->per_face; k++)
    jumps[k] = estimator->sums.values[estimator->points.of_cells[first + k]];
  resolve_hanging(&estimator->halving, hanging, type.dim, false, 1, jumps);
  for (int k = 0; k < estimator->per_face; k++) {
    const double jump = jumps[k] + (hanging ? estimator->fluxes[first + k] : 0);
    mean += cells_per_cube(type) * estimator->on_faces.weights[k] * jump * jump;
  }
  return mean;
}

static PetscErrorCode join_sides(Estimator *estimator, bool small) {
  PetscFunctionBeginUser;
  GhostedVector *target = small ? &estimator->small_sides : &estimator->sums;
  PetscCall(vector_zero(target));
  for (size_t side = 0; side < (size_t)estimator->model->mesh->cell_count * estimator->faces; side++) {
    const unsigned hanging =
        hanging_face(estimator, (int32_t)(side / estimator->faces), (int)(side % estimator->faces));
    if ((hanging != 0) != small) continue;
    /* The share is never zero: a positive sum tells the large side that the face hangs. */
    const double share =
        small ? ldexp(mean_square_jump(estimator, side, hanging), 1 - estimator->faces / 2) + DBL_MIN : 0;
    for (size_t i = side * estimator->per_face; i < (side + 1) * estimator->per_face; i++)
      target->values[estimator->points.of_cells[i]] += small ? share : estimator->fluxes[i];
  }
  PetscCall(compress_sums(target));
  PetscCall(update_ghosts(target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double square_of_cell(const Estimator *estimator, int32_t cell) {
  double square = 0;
  for (int face = 0; face < estimator->faces; face++) {
    const size_t side = (size_t)cell * estimator->faces + face;
    const unsigned hanging = hanging_face(estimator, cell, face);
    const double received = estimator->small_sides.values[estimator->points.of_cells[side * estimator->per_face]];
    square +=
        estimator->weights[side] * (!hanging && received > 0 ? received : mean_square_jump(estimator, side, hanging));
  }
  return square;
}

PetscErrorCode estimate_errors(const Model *model, const double *solution, double *errors) {
  PetscFunctionBeginUser;
  const Mesh *mesh = model->mesh;
  const int points = model->problem->degree + 1;
  Estimator estimator = {.model = model,
                         .solution = solution,
                         .faces = face_count(mesh_type(mesh)),
                         .per_face = node_count(face_type(mesh_type(mesh)), points - 1),
                         .rule = face_rule(mesh->coarse->is_simplex, points)};
  const size_t sides = (size_t)mesh->cell_count * estimator.faces;
  GhostLayout layout;
  prepare_rules(&estimator);
  PetscCall(face_points_create(mesh, points, &estimator.points));
  PetscCall(ghost_layout_create(mesh->comm, HOST_HARDWARE, FP64, ghost_pattern_of(&estimator.points), &layout));
  PetscCall(vector_create(&layout, &estimator.sums));
  PetscCall(vector_create(&layout, &estimator.small_sides));
  PetscCall(PetscCalloc2(sides * estimator.per_face, &estimator.fluxes, sides, &estimator.weights));
  PetscCall(PetscArrayzero(errors, mesh->cell_count));
  for (; estimator.component < model->problem->components; estimator.component++) {
#pragma omp parallel for
    for (int32_t cell = 0; cell < mesh->cell_count; cell++) measure_cell(&estimator, cell);
    PetscCall(join_sides(&estimator, false));
    PetscCall(join_sides(&estimator, true));
#pragma omp parallel for
    for (int32_t cell = 0; cell < mesh->cell_count; cell++) errors[cell] += square_of_cell(&estimator, cell);
  }
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) errors[cell] = sqrt(errors[cell]);
  PetscCall(PetscFree2(estimator.fluxes, estimator.weights));
  PetscCall(vector_destroy(&estimator.sums));
  PetscCall(vector_destroy(&estimator.small_sides));
  PetscCall(ghost_layout_destroy(&layout));
  PetscCall(dofs_destroy(&estimator.points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For each point on its faces, a cell has a flux and a number. It also has half of two vector entries, since it shares
 * the point with a neighbor. */
double error_estimator_bytes(const DiscretizationSize *size) {
  const double face_points = face_count(size->type) * node_count(face_type(size->type), size->degree);
  return size->cells * face_points * (sizeof(double) + sizeof(int32_t) + sizeof(double));
}
