#include "model/doubts/comparison.h"
#include "device/memory.h"
#include "host/huge_pages.h"
#include "model/doubts/fine_integral.h"

/* About this many elements are integrated finely. Each gets a few pieces, and a share of some more. */
enum { PICKED_ELEMENTS = 256, OWN_PIECES = 16, SHARED_PIECES = 4096 };
/* The powers of two that a double can have. */
enum { LEAST_EXPONENT = -1075, EXPONENTS = 2100 };
/* The share of the magnitude that the picked elements together may leave in doubt. */
static const double TOLERANCE = 1e-3;

/* The elements that need a look, by their places in a list. */
static int32_t support_count(const Model *model, const Datum *datum) {
  return datum->support ? datum->support_count : model->regions[datum->region].elements.count;
}
static int32_t support_element(const Datum *datum, int32_t place) {
  return datum->support ? datum->support[place] : place;
}

/* A few elements are not worth a trip to the device. The bounds of the others stay unset. */
static PetscErrorCode bound_support(const Region *region, const Datum *datum, ElementBounds **all_bounds) {
  PetscFunctionBeginUser;
  const Basis center = basis_of(&region->elements, gauss_rule(1));
  PetscCall(PetscMalloc1(region->elements.count, all_bounds));
  const BoundArgs args = {region->elements,     &center,    datum->expressions, datum->selection,
                          datum->only_at_jumps, *all_bounds};
#pragma omp parallel for
  for (int32_t k = 0; k < datum->support_count; k++) bound_element(&args, (size_t)datum->support[k]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `all_bounds` is a new array on the host. */
static PetscErrorCode bound_region(const Region *region, const Datum *datum, ElementBounds **all_bounds) {
  PetscFunctionBeginUser;
  const Device device = region->device;
  const size_t count = (size_t)region->elements.count, bytes = count * sizeof(ElementBounds);
  PetscCall(CallocLarge(count, all_bounds));
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  Basis *center;
  Expression *expressions;
  Instruction *code;
  PetscCall(upload_basis(region, gauss_rule(1), &center));
  PetscCall(upload_expressions(region->device, region->material_count, datum->expressions, &expressions, &code));
  BoundArgs args = {region->device_elements, center, expressions, datum->selection, datum->only_at_jumps, *all_bounds};
  if (device == ON_GPU) PetscCall(memory_allocate(device, bytes, &args.all_bounds));
  RUN_SETUP_LOOP(device, bound_element, count, &args);
  if (device == ON_GPU) {
    PetscCall(memory_transfer(device, *all_bounds, args.all_bounds, bytes));
    PetscCall(memory_free(device, &args.all_bounds));
  }
  PetscCall(memory_free(device, &center));
  PetscCall(memory_free(device, &expressions));
  PetscCall(memory_free(device, &code));
  for (size_t e = 0; datum->is_trusted && e < count; e++)
    if (datum->is_trusted[e]) (*all_bounds)[e].doubt = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An element is picked if its doubt reaches *threshold, and otherwise with a chance in proportion to its doubt. */
static PetscErrorCode find_threshold(const Model *model, const Datum *datum, const ElementBounds *all_bounds,
                                     double *threshold) {
  PetscFunctionBeginUser;
  int64_t counts[EXPONENTS] = {0};
  for (int32_t k = 0; k < support_count(model, datum); k++) {
    const double doubt = all_bounds[support_element(datum, k)].doubt;
    if (doubt > 0) counts[ilogb(doubt) - LEAST_EXPONENT]++;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, EXPONENTS, MPI_INT64_T, MPI_SUM, model->mesh->comm));
  double certain = 0, by_chance = 0;
  int bin = 0;
  for (int b = 0; b < EXPONENTS; b++) certain += (double)counts[b];
  for (; certain + by_chance > PICKED_ELEMENTS; bin++) {
    certain -= (double)counts[bin];
    by_chance = by_chance / 2 + 0.75 * (double)counts[bin];
  }
  *threshold = ldexp(1, bin + LEAST_EXPONENT);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A number from 0 to 1 that looks random, and does not depend on the partition. */
static double lot_of(const Model *model, int region, int32_t element) {
  const CellFace place = region == CELLS ? (CellFace){element, 0} : model->faces[element];
  uint64_t bits = (uint64_t)(model->mesh->first_cell + place.cell) * 8 + (uint64_t)place.face + 1;
  for (int round = 0; round < 3; round++) {
    bits *= 0x9e3779b97f4a7c15;
    bits ^= bits >> 29;
  }
  return (double)(bits >> 11) * 0x1p-53;
}

/* One element that is integrated finely. */
typedef struct {
  const Model *model;
  const Datum *datum;
  int32_t element;
  double weight; /* the number of elements that it stands for */
  double taken, taken_magnitude, volume;
  FineIntegral fine;
} Pick;

static const Elements *elements_of(const Pick *pick) { return &pick->model->regions[pick->datum->region].elements; }

static const Expression *expression_of(const Pick *pick) {
  return &pick->datum->expressions[elements_of(pick)->materials[pick->element]];
}

/* Conditions are judged on the exact shape, from which the elements' polynomials differ a little. */
static void place_exactly(const void *context, const double reference[3], double point[3]) {
  const Pick *pick = context;
  const Model *model = pick->model;
  const CellType type = mesh_type(model->mesh);
  const CellFace place = pick->datum->region == CELLS ? (CellFace){pick->element, -1} : model->faces[pick->element];
  double own[3], in_cell[3];
  point_from_cube(type_of(elements_of(pick)), reference, own);
  point_on_part(type, place.face < 0 ? whole_part(type, 0) : face_part(type, 0, place.face), own, in_cell);
  domain_point(model->domain, &model->mesh->cells[place.cell], in_cell, point);
}

static void place_in_element(const void *context, const double reference[3], double point[3]) {
  const Pick *pick = context;
  double own[3];
  point_from_cube(type_of(elements_of(pick)), reference, own);
  point_of_shape(elements_of(pick), pick->element, own, point);
}

static void integrate_as_taken(const Basis *basis, Pick *pick) {
  const Datum *datum = pick->datum;
  const Elements *elements = elements_of(pick);
  const int material = elements->materials[pick->element];
  for (int line = 0; line < basis->lines; line++) {
    MappedLine mapped;
    map_line(elements, basis, pick->element, line, &mapped);
    for (int q = 0; q < basis->per_line; q++) {
      MappedPoint point = map_point(&mapped, q);
      if (!datum->is_nodal)
        move_off_border(elements, pick->element, &pick->model->regions[datum->region].materials[material], &basis->rule,
                        point.x);
      const double value =
          datum->selection == NO_SELECTION ? finite_value(expression_of(pick), point.x) : material == datum->selection;
      pick->volume += point.volume;
      pick->taken += point.volume * value;
      pick->taken_magnitude += point.volume * fabs(value);
    }
  }
}

static double longest_edge(const Elements *elements, int32_t element) {
  const double *corners = element_corners(elements, element);
  double longest = 0;
  for (size_t a = 0; a < (size_t)corners_per_element(elements); a++)
    for (size_t b = 0; b < a; b++)
      if (elements->is_simplex || __builtin_popcountl(a ^ b) == 1)
        longest = fmax(longest, distance_between(&corners[3 * a], &corners[3 * b]));
  return longest;
}

/* The least length, along an axis through the point, over which the data stay nearer to their value there than to
 * `background`. It is a quarter of `size` at most. */
static double feature_width(const Expression *expression, const double point[3], double background, double size) {
  const double peak = expression_value(expression, point);
  double narrowest = size / 4;
  for (int axis = 0; axis < 3; axis++) {
    double width = 0;
    for (int side = -1; side <= 1; side += 2) {
      double moved[3] = {point[0], point[1], point[2]}, reach = 1e-7 * size;
      do moved[axis] = point[axis] + side * (reach *= 1.2);
      while (reach < size && fabs(expression_value(expression, moved) - peak) < fabs(peak - background) / 2);
      width += reach;
    }
    narrowest = fmin(narrowest, width);
  }
  return narrowest;
}

static WorstElement describe_worst(const Pick *pick, double error) {
  const FineIntegral *fine = &pick->fine;
  const double mean = fine->value / fine->volume;
  const int end = fine->extremes[1] - mean >= mean - fine->extremes[0];
  const double *point = fine->extreme_points[end], size = longest_edge(elements_of(pick), pick->element);
  return (WorstElement){error,
                        {point[0], point[1], point[2]},
                        size,
                        feature_width(expression_of(pick), point, fine->extremes[!end], size),
                        elements_of(pick)->materials[pick->element]};
}

static PetscErrorCode share_worst(MPI_Comm comm, WorstElement *worst) {
  PetscFunctionBeginUser;
  struct {
    double error;
    int rank;
  } owner = {worst->error, 0};
  PetscCallMPI(MPI_Comm_rank(comm, &owner.rank));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &owner, 1, MPI_DOUBLE_INT, MPI_MAXLOC, comm));
  PetscCallMPI(MPI_Bcast(worst, sizeof *worst, MPI_BYTE, owner.rank, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sums over all ranks. The elements below the threshold are the lesser ones. */
enum { LEAST, PICKS, PICKED_DOUBT, LESSER_PICKS, LESSER_DOUBT, LESSER_VALUE, LESSER_MAGNITUDE, CENSUS_SUMS };

typedef struct {
  double threshold, sums[CENSUS_SUMS];
  int count;
  Pick *picks;
} Census;

static PetscErrorCode pick_elements(const Model *model, const Datum *datum, const ElementBounds *all_bounds,
                                    Census *census) {
  PetscFunctionBeginUser;
  double *sums = census->sums;
  int capacity = 0;
  PetscCall(find_threshold(model, datum, all_bounds, &census->threshold));
  for (int32_t k = 0; k < support_count(model, datum); k++) {
    const int32_t e = support_element(datum, k);
    const ElementBounds *bounds = &all_bounds[e];
    const bool is_lesser = bounds->doubt == 0 || bounds->doubt < census->threshold;
    sums[LEAST] += bounds->least;
    if (is_lesser) {
      sums[LESSER_DOUBT] += bounds->doubt;
      sums[LESSER_VALUE] += bounds->value;
      sums[LESSER_MAGNITUDE] += fabs(bounds->value);
    }
    if (bounds->doubt == 0 || bounds->doubt <= lot_of(model, datum->region, e) * census->threshold) continue;
    sums[PICKS]++;
    sums[PICKED_DOUBT] += bounds->doubt;
    sums[LESSER_PICKS] += is_lesser;
    if (census->count == capacity)
      PetscCall(PetscRealloc((size_t)(capacity += PICKED_ELEMENTS) * sizeof(Pick), &census->picks));
    census->picks[census->count++] = (Pick){model, datum, e, .weight = 1};
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, CENSUS_SUMS, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Data that are zero but for rounding, as sin(pi*x) is at x = 1, are no data. Nor are those that a face has only
 * because it lies a little off the curved surface on which they vanish. */
static bool is_noise(const Pick *pick) {
  const Elements *elements = elements_of(pick);
  const Expression *expression = expression_of(pick);
  const int end = fabs(pick->fine.extremes[1]) > fabs(pick->fine.extremes[0]);
  const double peak = pick->fine.extremes[end], *point = pick->fine.extreme_points[end];
  const double size = longest_edge(elements, pick->element), blur = 1e-13 * (size + sqrt(dot_product(point, point)));
  double ends[2][3];
  for (int k = 0; k < 6; k++) ends[k / 3][k % 3] = point[k % 3] + (k < 3 ? -blur : blur);
  const Range blurred = range_around(expression, 2, (double *)ends, 0);
  if (peak != 0 && !blurred.jumps && range_has(blurred, 0)) return true;
  if (pick->datum->region == CELLS || peak == 0) return false;
  const Basis center = basis_of(elements, gauss_rule(1));
  const MappedPoint middle = map_element_point(elements, &center, pick->element, 0);
  for (int k = 0; k < 6; k++) ends[k / 3][k % 3] = point[k % 3] + (k < 3 ? -size : size) / 4 * middle.normal[k % 3];
  return fmin(fabs(expression_value(expression, ends[0]) - peak), fabs(expression_value(expression, ends[1]) - peak)) >
         1.5 * fabs(peak);
}

static void integrate_pick(const Census *census, const Basis *basis, double doubt, Pick *pick) {
  const double *sums = census->sums;
  if (doubt < census->threshold) pick->weight = sums[LESSER_DOUBT] / sums[LESSER_PICKS] / doubt;
  const double share = (1 / sums[PICKS] + doubt / sums[PICKED_DOUBT]) / 2;
  const Placement placement = {elements_of(pick)->dim,
                               pick->datum->selection == NO_SELECTION ? place_in_element : place_exactly, pick,
                               elements_of(pick)->is_axisymmetric};
  integrate_as_taken(basis, pick);
  pick->fine = integrate_finely(expression_of(pick), placement, OWN_PIECES + (int)(share * SHARED_PIECES),
                                TOLERANCE * sums[LEAST] / sums[PICKS] / pick->weight);
  if (pick->datum->selection != NO_SELECTION || !is_noise(pick)) return;
  /* The element's own points may have met a spot that the samples did not. */
  if (pick->taken_magnitude <= 100 * fmax(-pick->fine.extremes[0], pick->fine.extremes[1]) * pick->volume)
    pick->fine = (FineIntegral){.volume = pick->volume, .value = pick->taken, .magnitude = pick->taken_magnitude};
}

static PetscErrorCode add_up(const Model *model, const Census *census, const ElementBounds *all_bounds,
                             Comparison *comparison) {
  PetscFunctionBeginUser;
  enum { TAKEN, TAKEN_MAGNITUDE, MISSED, VARIANCE, MAGNITUDE, MISPLACED, SUMS };
  double sums[SUMS] = {0};
  WorstElement worst = {0};
  for (int p = 0; p < census->count; p++) {
    const Pick *pick = &census->picks[p];
    if (!(pick->fine.volume > 0)) continue;
    const ElementBounds *bounds = &all_bounds[pick->element];
    /* Both integrals get the same volume, so that only the data make them differ. */
    const double scale = pick->volume / pick->fine.volume, weight = pick->weight;
    const double missed = scale * pick->fine.value - pick->taken, magnitude = scale * pick->fine.magnitude;
    const double counted = bounds->doubt < census->threshold ? bounds->value : 0;
    sums[TAKEN] += weight * (pick->taken - counted);
    sums[TAKEN_MAGNITUDE] += weight * (pick->taken_magnitude - fabs(counted));
    sums[MAGNITUDE] += weight * (magnitude - fabs(counted));
    sums[MISSED] += weight * missed;
    sums[VARIANCE] += weight * (weight * pick->fine.variance + fmax(0, weight - 1) * missed * missed);
    sums[MISPLACED] += weight * fmax(0, fabs(missed) - sqrt(pick->fine.variance));
    const double error = fmax(fabs(missed), fabs(magnitude - pick->taken_magnitude));
    if (error > worst.error) worst = describe_worst(pick, error);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCall(share_worst(model->mesh->comm, &worst));
  *comparison = (Comparison){.taken = sums[TAKEN] + census->sums[LESSER_VALUE],
                             .taken_magnitude = sums[TAKEN_MAGNITUDE] + census->sums[LESSER_MAGNITUDE],
                             .missed = sums[MISSED],
                             .uncertainty = 2 * sqrt(sums[VARIANCE]),
                             .magnitude = sums[MAGNITUDE] + census->sums[LESSER_MAGNITUDE],
                             .misplaced = sums[MISPLACED],
                             .worst = worst};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compare_with_finer(const Model *model, const Datum *datum, Comparison *comparison) {
  PetscFunctionBeginUser;
  const Basis basis = basis_of(&model->regions[datum->region].elements, datum->rule);
  ElementBounds *all_bounds;
  Census census = {0};
  PetscCall((datum->support ? bound_support : bound_region)(&model->regions[datum->region], datum, &all_bounds));
  PetscCall(pick_elements(model, datum, all_bounds, &census));
#pragma omp parallel for schedule(dynamic) if (census.count > 1)
  for (int p = 0; p < census.count; p++)
    integrate_pick(&census, &basis, all_bounds[census.picks[p].element].doubt, &census.picks[p]);
  PetscCall(add_up(model, &census, all_bounds, comparison));
  PetscCall(PetscFree(census.picks));
  PetscCall(PetscFree(all_bounds));
  PetscFunctionReturn(PETSC_SUCCESS);
}
