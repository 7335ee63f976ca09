/* The loop bodies that integrate the solution over the cells, and find its extremes.
 *
 * An item measures one slice of a cell: a plane of a hexahedron's points, or all points of any other cell. The slices
 * are then added up in runs of cells of one material. So the sums have a fixed order, on any device. */
#pragma once
#include "device/loop.h"
#include "expression/gradient.h"
#include "operator/geometry/line_values.h"
#include "operator/laws/deformation.h"

enum {
  VOLUME,
  INTEGRAL,
  SQUARE = INTEGRAL + 3,
  ENERGY,
  ERROR_SQUARE,
  GRADIENT_ERROR_SQUARE,
  MASS,
  MASS_MOMENT,
  STRAIN_SQUARE = MASS_MOMENT + 3,
  QUADRATIC_STRAIN, /* along each axis: what Green's strain has beyond the linear one */
  INTEGRAL_COUNT = QUADRATIC_STRAIN + 3
};
/* The minimum is negated. The strain and the rotation are those of a slice's mean gradient, so that a singular point
 * counts little. The last is 1 at the points where the exact solution is not finite. */
enum {
  MINIMUM,
  MAXIMUM,
  LARGEST_INTENSITY,
  LARGEST_STRAIN,
  LARGEST_ROTATION,
  PEAK_COUNT,
  UNSOUND_EXACT = PEAK_COUNT,
  EXTREME_COUNT
};

typedef struct {
  double value;
  int32_t cell, point; /* the first that has it */
} Extreme;

typedef struct {
  double integrals[INTEGRAL_COUNT];
  Extreme extremes[EXTREME_COUNT];
} CellResults;

typedef struct {
  Elements cells;
  const Material *materials;
  const Expression *exact; /* [component] */
  const Basis *basis, *at_nodes;
  const Halving *halving;
  const double *solution;
  const double *temperatures;    /* [cell][node] of a solid; may be NULL */
  const double *plastic_strains; /* likewise, with an entry before the node */
  bool finds_intensity;
  int slices; /* of a cell */

  /* The cells and runs that are being worked on. */
  int32_t first_cell, first_run;
  const int32_t *run_start;
  double *nodal; /* [cell][component][node] */
  CellResults *of_slices, *of_runs;
} CellResultArgs;

PORTABLE_INLINE CellResults no_results(void) {
  CellResults results = {{0}, {{0, 0, 0}}};
  UNROLLED_FOR (k, PEAK_COUNT) results.extremes[k].value = -INFINITY;
  return results;
}

PORTABLE_INLINE void raise_extreme(Extreme *extreme, double value, int32_t cell, int point) {
  if (value > extreme->value) extreme->value = value, extreme->cell = cell, extreme->point = point;
}

PORTABLE_INLINE void add_results(CellResults *sum, const CellResults *part) {
  UNROLLED_FOR (k, INTEGRAL_COUNT) sum->integrals[k] += part->integrals[k];
  UNROLLED_FOR (k, EXTREME_COUNT)
    if (part->extremes[k].value > sum->extremes[k].value) sum->extremes[k] = part->extremes[k];
}

/* One item for each component of each cell. */
PORTABLE void gather_nodal_values(const CellResultArgs *args, size_t item) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), components = components_of(cells), component = (int)(item % components);
  const int32_t cell = args->first_cell + (int32_t)(item / components), *dofs = &cells->dofs[(size_t)cell * count];
  double *nodal = &args->nodal[item * count];
  for (int i = 0; i < count; i++) nodal[i] = args->solution[(size_t)dofs[i] * components + component];
  resolve_hanging(args->halving, mask_of(cells, cell), cells->dim, false, 1, nodal);
}
DECLARE_LOOP(gather_nodal_values);

/* The solution along one line of a cell's points. */
typedef struct {
  MappedLine mapped;
  MappedPoint point; /* the latest one */
  bool knows_jacobian;
  /* On a cube, [component][node along the line]: the value, and its slopes along the other two directions. */
  double along[3][MAX_NODES][3];
  double value[3], gradient[3][3];
  double temperatures[MAX_POINTS], temperature;
} SampledLine;

/* An affine cell keeps its Jacobian, so only the position and the weight change. */
PORTABLE_INLINE void move_affine_point(const Elements *cells, const Basis *basis, int32_t cell, int line, int q,
                                       MappedPoint *point) {
  const double *corners = element_corners(cells, cell);
  const int steps[3] = {q, line % basis->per_line, line / basis->per_line};
  point->volume = fabs(point->determinant) * (cells->is_simplex ? basis->listed.weights[line] : 1);
  UNROLLED_FOR (c, 3) point->x[c] = corners[c];
  UNROLLED_FOR (d, 3) {
    if (d >= cells->dim) break;
    const double at = cells->is_simplex ? basis->listed.at[line][d] : basis->rule.points[steps[d]];
    if (!cells->is_simplex) point->volume *= basis->rule.weights[steps[d]];
    UNROLLED_FOR (c, 3) point->x[c] += at * (corners[3 * corner_along(type_of(cells), d) + c] - corners[c]);
  }
  point->volume *= revolution_at(cells->is_axisymmetric, point->x);
}

/* The points of a line must be taken in order. */
PORTABLE_CALLED void sample_point(const CellResultArgs *args, const Basis *basis, int32_t cell, const double *nodal,
                                  int line, int q, SampledLine *sampled) {
  const Elements *cells = &args->cells;
  const int components = components_of(cells), count = dofs_per_element(cells);
  if (sampled->knows_jacobian) {
    move_affine_point(cells, basis, cell, line, q, &sampled->point);
  } else {
    if (q == 0) map_line(cells, basis, cell, line, &sampled->mapped);
    sampled->point = map_point(&sampled->mapped, q);
    sampled->knows_jacobian = cells->shapes[cell] <= SHAPE_AFFINE;
  }
  double slopes[3][3] = {{0}};
  if (cells->is_simplex)
    interpolate_on_simplex(cells->dim, cells->degree, components, nodal, (size_t)count, 1, basis->listed.at[line],
                           sampled->value, slopes);
  UNROLLED_FOR (c, 3) {
    if (c >= components) break;
    if (!cells->is_simplex) {
      if (q == 0) sum_across_line(cells, basis, line, &nodal[(size_t)c * count], sampled->along[c]);
      double own[3];
      sampled->value[c] = finish_along_line(basis, q, sampled->along[c], own);
      UNROLLED_FOR (d, 3) slopes[d][c] = own[d];
    }
    const MappedPoint *point = &sampled->point;
    UNROLLED_FOR (d, 3)
      sampled->gradient[c][d] = slopes[0][c] * point->inverse[0][d] + slopes[1][c] * point->inverse[1][d] +
                                slopes[2][c] * point->inverse[2][d];
  }
  complete_gradient(cells, cell, sampled->point.x, sampled->value[0], sampled->gradient);
  if (args->temperatures && q == 0)
    values_on_line(cells, basis, line, &args->temperatures[(size_t)cell * count], sampled->temperatures);
  sampled->temperature = args->temperatures ? sampled->temperatures[q] : sampled->value[0];
}

PORTABLE_INLINE void begin_sampling(SampledLine *sampled) {
  sampled->knows_jacobian = false;
  UNROLLED_FOR (k, 9) sampled->gradient[k / 3][k % 3] = 0;
}

PORTABLE_CALLED Response response_inside(const CellResultArgs *args, const Basis *basis, int32_t cell,
                                         const SampledLine *sampled) {
  const double *x = sampled->point.x;
  const Material *material = &args->materials[args->cells.materials[cell]];
  double inside[3] = {x[0], x[1], x[2]};
  if (response_varies(material)) move_off_border(&args->cells, cell, material, &basis->rule, inside);
  return response_at(material, inside, sampled->temperature);
}

/* Of a solid that needs a tangent. Returns its energy. */
PORTABLE_CALLED double stress_of_sample(const CellResultArgs *args, const Basis *basis, int32_t cell, int line, int q,
                                        const SampledLine *sampled, const Response *response, double stress[3][3]) {
  const Material *material = &args->materials[args->cells.materials[cell]];
  double plastic[PLASTIC_ENTRIES] = {0}, inside[3] = {sampled->point.x[0], sampled->point.x[1], sampled->point.x[2]};
  KEEP_ROLLED for (int k = 0; k < PLASTIC_ENTRIES && may_yield(material); k++) {
    const double *nodal = plastic_strains_of(&args->cells, args->plastic_strains, cell, k);
    double on_line[MAX_POINTS];
    if (basis != args->at_nodes) values_on_line(&args->cells, basis, line, nodal, on_line);
    plastic[k] = basis == args->at_nodes ? nodal[line * basis->per_line + q] : on_line[q];
  }
  move_off_border(&args->cells, cell, material, &basis->rule, inside);
  return true_stress(material, response, inside, plastic, sampled->gradient, stress);
}

PORTABLE_INLINE void add_kinematics(const SampledLine *sampled, double sum[3][3], CellResults *results) {
  const double(*gradient)[3] = sampled->gradient, volume = sampled->point.volume;
  UNROLLED_FOR (k, 9) {
    const double entry = gradient[k / 3][k % 3], strain = (entry + gradient[k % 3][k / 3]) / 2;
    sum[k / 3][k % 3] += volume * entry;
    results->integrals[STRAIN_SQUARE] += volume * strain * strain;
    results->integrals[QUADRATIC_STRAIN + k % 3] += volume * entry * entry / 2;
  }
}

/* The strain is measured so that a plain stretch gives about its own size. The angle is exact for a rigid turn. */
PORTABLE_CALLED void raise_kinematics(bool is_large, int32_t cell, const double sum[3][3], CellResults *results) {
  double mean[3][3], strain[3][3], square = 0, spin = 0;
  UNROLLED_FOR (k, 9) mean[k / 3][k % 3] = sum[k / 3][k % 3] / results->integrals[VOLUME];
  strain_of(is_large, mean, strain);
  FOR_EACH_PAIR (a, b) {
    square += (a == b ? 1 : 2) * strain[a][b] * strain[a][b];
    spin += (mean[a][b] - mean[b][a]) * (mean[a][b] - mean[b][a]) / 4;
  }
  raise_extreme(&results->extremes[LARGEST_STRAIN], sqrt(square), cell, 0);
  raise_extreme(&results->extremes[LARGEST_ROTATION], is_large ? atan2(sqrt(spin), 1 + trace_of(mean) / 2) : sqrt(spin),
                cell, 0);
}

PORTABLE_CALLED void add_mass(const Material *material, const SampledLine *sampled, CellResults *results) {
  const MappedPoint *point = &sampled->point;
  const double mass = point->volume * property_tangent(material, DENSITY, point->x, sampled->temperature).value;
  results->integrals[MASS] += mass;
  UNROLLED_FOR (c, 3) results->integrals[MASS_MOMENT + c] += mass * point->x[c];
}

PORTABLE_CALLED void add_errors(const CellResultArgs *args, const SampledLine *sampled, int32_t cell, int point,
                                CellResults *results) {
  KEEP_ROLLED for (int c = 0; c < components_of(&args->cells); c++) {
    double slope[3];
    const double error = expression_gradient(&args->exact[c], sampled->point.x, slope) - sampled->value[c];
    UNROLLED_FOR (d, 3) slope[d] = d < args->cells.dim ? slope[d] - sampled->gradient[c][d] : 0;
    results->integrals[ERROR_SQUARE] += sampled->point.volume * error * error;
    results->integrals[GRADIENT_ERROR_SQUARE] += sampled->point.volume * dot_product(slope, slope);
    raise_extreme(&results->extremes[UNSOUND_EXACT], !isfinite(error), cell, point);
  }
}

/* The lines of `basis` that lie in a slice, which may be none. */
PORTABLE_INLINE void lines_of_slice(const CellResultArgs *args, const Basis *basis, int slice, int *first, int *end) {
  const int count = args->slices > 1 ? basis->per_line : basis->lines;
  *first = slice * count;
  *end = *first < basis->lines ? *first + count : *first;
}

PORTABLE_INLINE void integrate_slice(const CellResultArgs *args, bool with_errors, int32_t cell, int slice,
                                     const double *nodal, SampledLine *sampled, CellResults *results) {
  const Material *material = &args->materials[args->cells.materials[cell]];
  const bool varies = needs_tangent(material) ? response_varies(material) : stiffness_varies(material);
  double gradient_sum[3][3] = {{0}};
  const int components = components_of(&args->cells), points = args->basis->per_line;
  Response response = {LAW_NONE, {0}, 0, false, {0}};
  int first, end;
  lines_of_slice(args, args->basis, slice, &first, &end);
  begin_sampling(sampled);
  for (int line = first; line < end; line++)
    for (int q = 0; q < points; q++) {
      sample_point(args, args->basis, cell, nodal, line, q, sampled);
      if (varies || (line == first && q == 0)) response = response_inside(args, args->basis, cell, sampled);
      double flux[3][3] = {{0}}, *sums = results->integrals;
      const double volume = sampled->point.volume,
                   reaction = expression_varies(&material->properties[REACTION])
                                  ? property_tangent(material, REACTION, sampled->point.x, sampled->value[0]).value
                                  : material->properties[REACTION].constant;
      if (needs_tangent(material)) {
        double stress[3][3];
        sums[ENERGY] += volume * stress_of_sample(args, args->basis, cell, line, q, sampled, &response, stress);
      } else {
        linear_flux(&response, sampled->gradient, flux);
      }
      sums[VOLUME] += volume;
      if (args->cells.is_vector) add_kinematics(sampled, gradient_sum, results);
      if (has_hoop_strain(&args->cells)) sums[ENERGY] += volume * flux[2][2] * sampled->gradient[2][2];
      UNROLLED_FOR (c, 3) {
        if (c >= components) break;
        const double square = sampled->value[c] * sampled->value[c];
        sums[INTEGRAL + c] += volume * sampled->value[c];
        sums[SQUARE] += volume * square;
        sums[ENERGY] += volume * (dot_product(flux[c], sampled->gradient[c]) + reaction * square);
      }
      if (!expression_is_zero(&material->properties[DENSITY])) add_mass(material, sampled, results);
      if (with_errors) add_errors(args, sampled, cell, line * points + q, results);
    }
  if (args->cells.is_vector && end > first) raise_kinematics(material->is_large, cell, gradient_sum, results);
}

/* The level of a vector is its length. A node at which the cell shrinks to nothing has no gradient. */
PORTABLE_INLINE void search_nodes_of_slice(const CellResultArgs *args, int32_t cell, int slice, const double *nodal,
                                           SampledLine *sampled, CellResults *results) {
  const Elements *cells = &args->cells;
  const bool varies = response_varies(&args->materials[cells->materials[cell]]);
  const int count = dofs_per_element(cells), points = args->at_nodes->per_line;
  Response response = {LAW_NONE, {0}, 0, false, {0}};
  int first, end;
  lines_of_slice(args, args->at_nodes, slice, &first, &end);
  begin_sampling(sampled);
  for (int line = first, node = first * points; line < end; line++)
    for (int q = 0; q < points; q++, node++) {
      double level = nodal[node], square = level * level, flux[3][3] = {{0}};
      for (int c = 1; c < components_of(cells); c++) square += nodal[c * count + node] * nodal[c * count + node];
      if (cells->is_vector) level = sqrt(square);
      raise_extreme(&results->extremes[MINIMUM], -level, cell, node);
      raise_extreme(&results->extremes[MAXIMUM], level, cell, node);
      if (!args->finds_intensity) continue;
      sample_point(args, args->at_nodes, cell, nodal, line, q, sampled);
      if (varies || node == first * points) response = response_inside(args, args->at_nodes, cell, sampled);
      if (needs_tangent(&args->materials[cells->materials[cell]]))
        stress_of_sample(args, args->at_nodes, cell, line, q, sampled, &response, flux);
      else
        whole_flux(&response, sampled->gradient, flux);
      if (sampled->point.volume > 1e-13 * args->slices * results->integrals[VOLUME] ||
          (cells->is_axisymmetric && is_on_axis(cells, cell, sampled->point.x) && cells->shapes[cell] <= SHAPE_AFFINE))
        raise_extreme(&results->extremes[LARGEST_INTENSITY], von_mises(flux), cell, node);
    }
}

PORTABLE_INLINE void measure(const CellResultArgs *args, bool with_errors, size_t item) {
  const size_t place = item / args->slices;
  const int32_t cell = args->first_cell + (int32_t)place;
  const double *nodal = &args->nodal[place * components_of(&args->cells) * dofs_per_element(&args->cells)];
  CellResults results = no_results();
  SampledLine sampled;
  integrate_slice(args, with_errors, cell, (int)(item % args->slices), nodal, &sampled, &results);
  search_nodes_of_slice(args, cell, (int)(item % args->slices), nodal, &sampled, &results);
  args->of_slices[item] = results;
}

/* These are two loops, because the errors need a large stack on a GPU. */
PORTABLE void measure_slice(const CellResultArgs *args, size_t item) { measure(args, false, item); }
DECLARE_LOOP(measure_slice);
PORTABLE void measure_slice_with_errors(const CellResultArgs *args, size_t item) { measure(args, true, item); }
DECLARE_LOOP(measure_slice_with_errors);

PORTABLE void add_up_run(const CellResultArgs *args, size_t item) {
  const int32_t *start = &args->run_start[args->first_run + item];
  CellResults sum = no_results();
  for (int32_t k = (start[0] - args->first_cell) * args->slices; k < (start[1] - args->first_cell) * args->slices; k++)
    add_results(&sum, &args->of_slices[k]);
  args->of_runs[args->first_run + item] = sum;
}
DECLARE_LOOP(add_up_run);
