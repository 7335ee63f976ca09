#include "model/measure/point_search.h"
#include "operator/laws/deformation.h"
#include "operator/sampling.h"
#include <float.h>

enum { NEWTON_STEPS = 40 };
/* As shares of a cell's size: how far outside it a probe may lie, how far a curved cell may bulge past its nodes, and
 * the distance that counts as none. */
static const double REACH = 0.01, BULGE = 0.25, ROUNDING = 1e-10;

typedef struct {
  double lower[3], upper[3], size;
} Bounds;

static Bounds bounds_of(const Elements *cells, int32_t cell) {
  const int count = shape_node_count(cells, cell);
  const double *nodes = shape_nodes(cells, cell);
  Bounds bounds = {{nodes[0], nodes[1], nodes[2]}, {nodes[0], nodes[1], nodes[2]}, 0};
  for (int i = 0; i < count; i++)
    for (int c = 0; c < 3; c++) {
      bounds.lower[c] = PetscMin(bounds.lower[c], nodes[3 * i + c]);
      bounds.upper[c] = PetscMax(bounds.upper[c], nodes[3 * i + c]);
    }
  for (int c = 0; c < 3; c++) bounds.size = PetscMax(bounds.size, bounds.upper[c] - bounds.lower[c]);
  return bounds;
}

static bool is_near(const Bounds *bounds, double reach, const Bounds *points) {
  const double margin = BULGE * bounds->size + reach;
  for (int c = 0; c < 3; c++)
    if (points->upper[c] < bounds->lower[c] - margin || points->lower[c] > bounds->upper[c] + margin) return false;
  return true;
}

static bool is_on_face(CellType type, int face, const double reference[3]) {
  return distance_beyond(type, face, reference) > -4 * DBL_EPSILON;
}

static double approach(CellType type, int face, const double step[3]) {
  return face_direction(type, face, 0) * step[0] + face_direction(type, face, 1) * step[1] +
         face_direction(type, face, 2) * step[2];
}

/* The step in the reference cell that best closes `gap` without leaving through a face that the point already lies on.
 * Blocking a face projects the gap onto it. */
static void newton_step(CellType type, const MappedPoint *point, const double reference[3], double gap[3],
                        double step[3]) {
  double normals[3][3];
  bool blocked[6] = {false};
  for (int count = 0;; count++) {
    int leaving = -1;
    for (int d = 0; d < type.dim; d++) step[d] = count < type.dim ? dot_product(point->inverse[d], gap) : 0;
    for (int face = 0; face < face_count(type); face++)
      if (!blocked[face] && is_on_face(type, face, reference) && approach(type, face, step) > 0) leaving = face;
    if (leaving < 0) return;
    blocked[leaving] = true;
    face_conormal(type, leaving, point->inverse, normals[count]);
    for (int k = 0; k <= count; k++) {
      double *target = k < count ? normals[count] : gap;
      const double along = dot_product(target, normals[k]) / dot_product(normals[k], normals[k]);
      for (int c = 0; c < 3; c++) target[c] -= along * normals[k][c];
    }
  }
}

/* Takes at most `share` of the step, and stops at the first face. */
static void step_inside(CellType type, const double step[3], double share, double reference[3]) {
  for (int face = 0; face < face_count(type); face++)
    if (!is_on_face(type, face, reference) && approach(type, face, step) > 0)
      share = fmin(share, -distance_beyond(type, face, reference) / approach(type, face, step));
  for (int d = 0; d < type.dim; d++) reference[d] = fmin(1, fmax(0, reference[d] + share * step[d]));
}

/* Moves `reference` to the cell's point that is nearest to the target, and returns the distance. */
static double nearest_point(const Elements *cells, int32_t cell, const double target[3], double reference[3]) {
  double distance = INFINITY;
  center_point(type_of(cells), reference);
  for (int iteration = 0; iteration <= NEWTON_STEPS; iteration++) {
    const MappedPoint point = map_reference_point(cells, cell, reference);
    double gap[3] = {target[0] - point.x[0], target[1] - point.x[1], target[2] - point.x[2]}, step[3] = {0};
    distance = sqrt(dot_product(gap, gap));
    newton_step(type_of(cells), &point, reference, gap, step);
    const double length = sqrt(dot_product(step, step));
    if (!(length > DBL_EPSILON) || isinf(length) || iteration == NEWTON_STEPS) break;
    step_inside(type_of(cells), step, fmin(1, 0.5 / length), reference);
  }
  return distance;
}

/* The gap from the hit to the target, in the cell's own extents. */
static double cells_away(const Elements *cells, const ProbeHit *hit, const double target[3]) {
  const MappedPoint point = map_reference_point(cells, hit->cell, hit->reference);
  const double gap[3] = {target[0] - point.x[0], target[1] - point.x[1], target[2] - point.x[2]};
  double largest = 0;
  for (int d = 0; d < cells->dim; d++) largest = fmax(largest, fabs(dot_product(point.inverse[d], gap)));
  return largest;
}

/* Box k holds boxes 2 k and 2 k + 1. The last `leaf_count` boxes are the points themselves, or are empty. */
typedef struct {
  int leaf_count;
  Bounds *boxes;
} PointTree;

static PetscErrorCode point_tree_create(int count, const double (*points)[3], PointTree *tree) {
  PetscFunctionBeginUser;
  for (tree->leaf_count = 1; tree->leaf_count < count;) tree->leaf_count *= 2;
  PetscCall(PetscMalloc1(2 * (size_t)tree->leaf_count, &tree->boxes));
  Bounds *boxes = tree->boxes;
  for (int k = 2 * tree->leaf_count - 1, p = tree->leaf_count - 1; k > 0; k--, p--)
    for (int c = 0; c < 3; c++) {
      boxes[k].lower[c] = p >= count ? INFINITY
                          : p >= 0   ? points[p][c]
                                     : fmin(boxes[2 * k].lower[c], boxes[2 * k + 1].lower[c]);
      boxes[k].upper[c] = p >= count ? -INFINITY
                          : p >= 0   ? points[p][c]
                                     : fmax(boxes[2 * k].upper[c], boxes[2 * k + 1].upper[c]);
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const Elements *cells;
  int32_t cell;
  Bounds bounds;
  double shrinkage, reach;
} Candidate;

static PetscErrorCode try_points(const Candidate *candidate, const PointTree *tree, int box, size_t *capacity,
                                 Probes *probes) {
  PetscFunctionBeginUser;
  if (!is_near(&candidate->bounds, candidate->reach, &tree->boxes[box])) PetscFunctionReturn(PETSC_SUCCESS);
  for (int half = 0; box < tree->leaf_count && half < 2; half++)
    PetscCall(try_points(candidate, tree, 2 * box + half, capacity, probes));
  if (box < tree->leaf_count) PetscFunctionReturn(PETSC_SUCCESS);
  const double *target = tree->boxes[box].lower;
  ProbeHit hit = {.probe = box - tree->leaf_count, .cell = candidate->cell};
  hit.distance = nearest_point(candidate->cells, hit.cell, target, hit.reference);
  if (!(hit.distance <= candidate->reach)) PetscFunctionReturn(PETSC_SUCCESS);
  if (hit.distance <= ROUNDING * candidate->bounds.size + 8 * DBL_EPSILON * sqrt(dot_product(target, target)))
    hit.distance = 0;
  else if (cells_away(candidate->cells, &hit, target) > candidate->shrinkage)
    PetscFunctionReturn(PETSC_SUCCESS); /* beside a thin cell */
  if (probes->count == *capacity) PetscCall(PetscRealloc((*capacity = 2 * *capacity + 16) * sizeof hit, &probes->hits));
  probes->hits[probes->count++] = hit;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode collect_hits(const Model *model, const PointTree *tree, Probes *probes) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  size_t capacity = 0;
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const Bounds bounds = bounds_of(cells, cell);
    /* A probe that the initial mesh accepts stays within reach as adaptivity shrinks the cells. */
    const double levels = model->mesh->cells[cell].level - model->mesh->cells[cell].initial_level;
    const double shrinkage = levels > 0 ? exp2(ceil(levels / levels_per_refinement(model->mesh->coarse))) : 1;
    /* A shape of lowered degree cuts off a part of the body, in which a probe may lie. */
    const double reach = (is_shape_lowered(&model->problem->mesh) ? BULGE : REACH) * bounds.size * shrinkage;
    PetscCall(try_points(&(Candidate){cells, cell, bounds, shrinkage, reach}, tree, 1, &capacity, probes));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Keeps each probe's nearest hits, over all ranks. */
static PetscErrorCode keep_nearest(MPI_Comm comm, Probes *probes) {
  PetscFunctionBeginUser;
  double *lowest;
  PetscCall(PetscMalloc1(probes->probe_count, &lowest));
  PetscCall(PetscMalloc1(probes->probe_count, &probes->is_outside));
  for (int p = 0; p < probes->probe_count; p++) lowest[p] = INFINITY;
  for (size_t h = 0; h < probes->count; h++)
    lowest[probes->hits[h].probe] = fmin(lowest[probes->hits[h].probe], probes->hits[h].distance);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, lowest, probes->probe_count, MPI_DOUBLE, MPI_MIN, comm));
  for (int p = 0; p < probes->probe_count; p++) probes->is_outside[p] = isinf(lowest[p]);
  size_t kept = 0;
  for (size_t h = 0; h < probes->count; h++)
    if (probes->hits[h].distance <= lowest[probes->hits[h].probe] * (1 + 1e-9)) probes->hits[kept++] = probes->hits[h];
  probes->count = kept;
  PetscCall(PetscFree(lowest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each round finds every probe's next material, until no probe has another. */
static PetscErrorCode find_sides(const Model *model, Probes *probes) {
  PetscFunctionBeginUser;
  const int count = probes->probe_count;
  const int32_t *of_cells = model->regions[CELLS].elements.materials;
  for (int side = 0;; probes->most_sides = ++side) {
    PetscCall(PetscRealloc((size_t)(side + 1) * count * sizeof(int), &probes->materials));
    int *next = probes->materials + (size_t)side * count;
    for (int p = 0; p < count; p++) next[p] = NO_SIDE;
    for (size_t h = 0; h < probes->count; h++) {
      ProbeHit *hit = &probes->hits[h];
      if (side > 0 && of_cells[hit->cell] <= next[hit->probe - count]) continue;
      hit->side = side;
      next[hit->probe] = PetscMin(next[hit->probe], of_cells[hit->cell]);
    }
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, next, count, MPI_INT, MPI_MIN, model->mesh->comm));
    bool has_any = false;
    for (int p = 0; p < count; p++) has_any |= next[p] != NO_SIDE;
    if (!has_any) PetscFunctionReturn(PETSC_SUCCESS);
  }
}

PetscErrorCode locate_points(const Model *model, int count, const double (*points)[3], Probes *probes) {
  PetscFunctionBeginUser;
  PointTree tree;
  *probes = (Probes){.probe_count = count};
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(point_tree_create(count, points, &tree));
  PetscCall(collect_hits(model, &tree, probes));
  PetscCall(PetscFree(tree.boxes));
  PetscCall(keep_nearest(model->mesh->comm, probes));
  if (model->regions[CELLS].materials) PetscCall(find_sides(model, probes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A probe on the border between cells of one material reads the mean of their values. */
typedef struct {
  ProbeReading sum;
  double hits;
} ProbeSums;

static void add_hit(const Solution *solution, const ProbeHit *hit, ProbeSums *sums) {
  const Region *cells = &solution->model->regions[CELLS];
  const Material *material = &cells->materials[cells->elements.materials[hit->cell]];
  Sample sample = sample_at(cells, hit->cell, hit->reference, solution->values.values);
  double flux[3][3] = {{0}};
  move_off_border(&cells->elements, hit->cell, material, &(Rule){0}, sample.x);
  const Response response = response_at(material, sample.x, sample.temperature);
  reported_flux(material, &response, sample.x, sample.plastic, sample.gradient, flux);
  for (int c = 0; c < 3; c++) {
    sums->sum.value[c] += sample.value[c];
    for (int d = 0; d < 3; d++) sums->sum.gradient[c][d] += sample.gradient[c][d], sums->sum.flux[c][d] += flux[c][d];
  }
  double in_axes[3][3] = {{0}};
  if (material->is_orthotropic) turn_tensor(response.parameters, false, flux, in_axes);
  for (int k = 0; k < 9; k++) sums->sum.in_axes[k / 3][k % 3] += in_axes[k / 3][k % 3];
  sums->sum.has_axes += material->is_orthotropic;
  sums->hits++;
}

PetscErrorCode read_points(const Solution *solution, const Probes *probes, ProbeReading **readings) {
  PetscFunctionBeginUser;
  const int count = PetscMax(1, probes->most_sides) * probes->probe_count;
  ProbeSums *sums;
  PetscCall(PetscCalloc1(count, &sums));
  PetscCall(PetscMalloc1(count, readings));
  for (const ProbeHit *hit = probes->hits; hit < probes->hits + probes->count; hit++)
    add_hit(solution, hit, &sums[hit->side * probes->probe_count + hit->probe]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, count * (int)(sizeof(ProbeSums) / sizeof(double)), MPI_DOUBLE, MPI_SUM,
                             solution->model->mesh->comm));
  for (int k = 0; k < count; k++) {
    ProbeReading *mean = &(*readings)[k];
    const double hits = sums[k].hits > 0 ? sums[k].hits : NAN;
    *mean = sums[k].sum;
    for (int c = 0; c < 3; c++) {
      mean->value[c] /= hits;
      for (int d = 0; d < 3; d++) mean->gradient[c][d] /= hits, mean->flux[c][d] /= hits, mean->in_axes[c][d] /= hits;
    }
  }
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode probes_destroy(Probes *probes) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(probes->is_outside));
  PetscCall(PetscFree(probes->hits));
  PetscCall(PetscFree(probes->materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode describe_extent(const Model *model, Label *extent) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  double lower[3] = {INFINITY, INFINITY, INFINITY}, upper[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const Bounds bounds = bounds_of(cells, cell);
    for (int c = 0; c < 3; c++) {
      lower[c] = PetscMin(lower[c], bounds.lower[c]);
      upper[c] = PetscMax(upper[c], bounds.upper[c]);
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, lower, 3, MPI_DOUBLE, MPI_MIN, model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, upper, 3, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  snprintf(extent->text, sizeof extent->text, "%s to %s", point_phrase(model->mesh->dim, lower).text,
           point_phrase(model->mesh->dim, upper).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}
