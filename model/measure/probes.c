#include "model/measure/probes.h"
#include "model/measure/json.h"
#include "operator/laws/law.h"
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

static bool is_near(const Bounds *bounds, double reach, const double point[3]) {
  const double margin = BULGE * bounds->size + reach;
  for (int c = 0; c < 3; c++)
    if (point[c] < bounds->lower[c] - margin || point[c] > bounds->upper[c] + margin) return false;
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

static PetscErrorCode collect_hits(const Model *model, Probes *probes) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  const Elements *cells = &model->regions[CELLS].elements;
  size_t capacity = 0;
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const Bounds bounds = bounds_of(cells, cell);
    /* A probe that the initial mesh accepts stays within reach as adaptivity shrinks the cells. */
    const double levels = model->mesh->cells[cell].level - model->mesh->cells[cell].initial_level;
    const double shrinkage = levels > 0 ? exp2(ceil(levels / levels_per_refinement(model->mesh->coarse))) : 1;
    /* A shape of lowered degree cuts off a part of the body, in which a probe may lie. */
    const double reach = (is_shape_lowered(&problem->mesh) ? BULGE : REACH) * bounds.size * shrinkage;
    for (int p = 0; p < problem->output.probe_count; p++) {
      const double *target = problem->output.probes[p].point;
      if (!is_near(&bounds, reach, target)) continue;
      ProbeHit hit = {.probe = p, .cell = cell};
      hit.distance = nearest_point(cells, cell, target, hit.reference);
      if (!(hit.distance <= reach)) continue;
      if (hit.distance <= ROUNDING * bounds.size + 8 * DBL_EPSILON * sqrt(dot_product(target, target)))
        hit.distance = 0;
      else if (cells_away(cells, &hit, target) > shrinkage)
        continue; /* beside a thin cell */
      if (probes->count == capacity)
        PetscCall(PetscRealloc((capacity = 2 * capacity + 16) * sizeof hit, &probes->hits));
      probes->hits[probes->count++] = hit;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The message gives the mesh's extent, from which a user sees a mistake of units. */
static PetscErrorCode refuse_outside(const Model *model, int probe) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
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
  RefuseValue(problem->output.probes[probe].origin, ": the probe at %s is outside the mesh, which spans %s to %s",
              point_phrase(problem->mesh.dim, problem->output.probes[probe].point).text,
              point_phrase(problem->mesh.dim, lower).text, point_phrase(problem->mesh.dim, upper).text);
}

/* Keeps each probe's nearest hits, over all ranks. Refuses a probe without any. */
static PetscErrorCode keep_nearest(const Model *model, Probes *probes) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  double *lowest;
  PetscCall(PetscMalloc1(problem->output.probe_count, &lowest));
  for (int p = 0; p < problem->output.probe_count; p++) lowest[p] = INFINITY;
  for (size_t h = 0; h < probes->count; h++)
    lowest[probes->hits[h].probe] = fmin(lowest[probes->hits[h].probe], probes->hits[h].distance);
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, lowest, problem->output.probe_count, MPI_DOUBLE, MPI_MIN, model->mesh->comm));
  for (int p = 0; p < problem->output.probe_count; p++)
    if (isinf(lowest[p])) PetscCall(refuse_outside(model, p));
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
  const int count = model->problem->output.probe_count;
  const int32_t *of_cells = model->regions[CELLS].elements.materials;
  for (int side = 0;; probes->most_sides = ++side) {
    PetscCall(PetscRealloc((size_t)(side + 1) * count * sizeof(int), &probes->materials));
    int *next = probes->materials + (size_t)side * count;
    for (int p = 0; p < count; p++) next[p] = INT_MAX;
    for (size_t h = 0; h < probes->count; h++) {
      ProbeHit *hit = &probes->hits[h];
      if (side > 0 && of_cells[hit->cell] <= next[hit->probe - count]) continue;
      hit->side = side;
      next[hit->probe] = PetscMin(next[hit->probe], of_cells[hit->cell]);
    }
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, next, count, MPI_INT, MPI_MIN, model->mesh->comm));
    bool has_any = false;
    for (int p = 0; p < count; p++) has_any |= next[p] != INT_MAX;
    if (!has_any) PetscFunctionReturn(PETSC_SUCCESS);
  }
}

PetscErrorCode probes_locate(const Model *model, Probes *probes) {
  PetscFunctionBeginUser;
  *probes = (Probes){0};
  if (model->problem->output.probe_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(collect_hits(model, probes));
  PetscCall(keep_nearest(model, probes));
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
  Sample sample = sample_at(&cells->elements, hit->cell, hit->reference, solution->values.values);
  double flux[3][3] = {{0}};
  move_off_border(&cells->elements, hit->cell, material, &(Rule){0}, sample.x);
  const Response response = response_at(material, sample.x);
  whole_flux(&response, sample.gradient, flux);
  for (int c = 0; c < 3; c++) {
    sums->sum.value[c] += sample.value[c];
    for (int d = 0; d < 3; d++) sums->sum.gradient[c][d] += sample.gradient[c][d], sums->sum.flux[c][d] += flux[c][d];
  }
  sums->hits++;
}

static json_t *describe_side(const Solution *solution, const ProbeSums *sums) {
  const Problem *problem = solution->model->problem;
  ProbeReading mean = sums->sum;
  for (int c = 0; c < 3; c++) {
    mean.value[c] /= sums->hits;
    for (int d = 0; d < 3; d++) mean.gradient[c][d] /= sums->hits, mean.flux[c][d] /= sums->hits;
  }
  json_t *probe = json_pack("{so}", "value", json_components(problem, mean.value));
  solution->quantities->describe_probe(problem->mesh.dim, &mean, probe);
  return probe;
}

/* `sums` is [side][probe]. */
static json_t *describe_probe(const Solution *solution, const Probes *probes, const ProbeSums *sums, int p) {
  const Problem *problem = solution->model->problem;
  const Entry *materials = problem->materials.entries;
  const int count = problem->output.probe_count;
  json_t *probe = describe_side(solution, &sums[p]);
  json_object_set_new(probe, "material", json_string(materials[probes->materials[p]].name));
  if (probes->most_sides == 1 || probes->materials[count + p] == INT_MAX) return probe;
  json_t *sides = json_object();
  for (int at = p; at < probes->most_sides * count && probes->materials[at] != INT_MAX; at += count)
    json_object_set_new(sides, materials[probes->materials[at]].name, describe_side(solution, &sums[at]));
  json_object_set_new(probe, "materials", sides);
  return probe;
}

PetscErrorCode add_probe_results(const Solution *solution, const Probes *probes, json_t *summary) {
  PetscFunctionBeginUser;
  const Problem *problem = solution->model->problem;
  const int count = problem->output.probe_count, sum_count = probes->most_sides * count;
  ProbeSums *sums;
  PetscCall(PetscCalloc1(sum_count, &sums));
  for (size_t h = 0; h < probes->count; h++)
    add_hit(solution, &probes->hits[h], &sums[probes->hits[h].side * count + probes->hits[h].probe]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, sum_count * (int)(sizeof(ProbeSums) / sizeof(double)), MPI_DOUBLE,
                             MPI_SUM, solution->model->mesh->comm));
  json_t *results = json_object();
  json_object_set_new(summary, "probes", results);
  for (int p = 0; p < count; p++)
    json_object_set_new(results, problem->output.probes[p].origin->key, describe_probe(solution, probes, sums, p));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode probes_destroy(Probes *probes) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(probes->hits));
  PetscCall(PetscFree(probes->materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Label probe_material_phrase(const json_t *summary, const json_t *probe, const char *key) {
  Label phrase = {""};
  const char *own = json_string_value(json_object_get(probe, "material")), *name;
  json_t *side, *sides = json_object_get(probe, "materials");
  if (json_object_size(json_object_get(summary, "materials")) < 2) return phrase;
  snprintf(phrase.text, sizeof phrase.text, " in %.80s", own);
  json_object_foreach (sides, name, side) {
    const size_t length = strlen(phrase.text);
    if (strcmp(name, own) == 0) continue;
    snprintf(phrase.text + length, sizeof phrase.text - length, ", %s in %.80s",
             key ? number_phrase(side, key).text : "and", name);
  }
  return phrase;
}
