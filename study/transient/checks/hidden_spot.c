#include "study/transient/checks/hidden_spot.h"
#include "expression/interval.h"
#include "operator/sampling.h"

enum { MOST_CUBES = 64, MOST_SPLITS = 200, CELLS_IN_BLOCK = 64 };

/* A part of the unit cube, which point_from_cube maps into a cell. */
typedef struct {
  int32_t cell;
  double corner[3], size;
  double bound; /* on sign * data */
} Cube;

typedef struct {
  const Elements *cells;
  const Expression *data;
  double sign, level;
  int count;
  Cube cubes[MOST_CUBES]; /* those with the highest bounds above the level */
} Search;

static double bound_around(const Search *search, size_t count, const double *points) {
  Interval box[3] = {EMPTY_INTERVAL, EMPTY_INTERVAL, EMPTY_INTERVAL};
  for (size_t k = 0; k < 3 * count; k++) box[k % 3] = interval_hull(box[k % 3], interval_at(points[k]));
  const Interval bounds = expression_bounds(search->data, box, interval_at(0));
  return search->sign > 0 ? bounds.high : -bounds.low;
}

/* Of equal bounds, the smaller cube comes first, so that the search goes into depth. */
static bool precedes(const Cube *a, const Cube *b) {
  return a->bound != b->bound ? a->bound > b->bound : a->size < b->size;
}

static void offer(Search *search, Cube cube) {
  if (!(cube.bound > search->level)) return;
  if (search->count == MOST_CUBES && !precedes(&cube, &search->cubes[MOST_CUBES - 1])) return;
  int at = search->count < MOST_CUBES ? search->count++ : MOST_CUBES - 1;
  for (; at > 0 && precedes(&cube, &search->cubes[at - 1]); at--) search->cubes[at] = search->cubes[at - 1];
  search->cubes[at] = cube;
}

/* Neighbors in the list of cells are mostly neighbors in space, so one bound rules out a whole block of them. */
static void offer_cells(Search *search) {
  const Elements *cells = search->cells;
  const size_t corners = (size_t)corners_per_element(cells);
  for (int32_t first = 0; first < cells->count; first += CELLS_IN_BLOCK) {
    const int32_t count = PetscMin(CELLS_IN_BLOCK, cells->count - first);
    if (!(bound_around(search, count * corners, &cells->corners[3 * corners * first]) > search->level)) continue;
    for (int32_t cell = first; cell < first + count; cell++)
      offer(search, (Cube){cell, {0}, 1, bound_around(search, corners, &cells->corners[3 * corners * cell])});
  }
}

static MappedPoint point_in(const Search *search, const Cube *cube, int corner, double share) {
  double in_cube[3] = {0}, reference[3];
  for (int d = 0; d < search->cells->dim; d++) in_cube[d] = cube->corner[d] + (corner >> d & 1) * share * cube->size;
  point_from_cube(type_of(search->cells), in_cube, reference);
  return map_reference_point(search->cells, cube->cell, reference);
}

static void offer_children(Search *search, const Cube *parent) {
  const int count = 1 << search->cells->dim;
  for (int child = 0; child < count; child++) {
    Cube cube = {.cell = parent->cell, .size = parent->size / 2};
    double corners[8][3];
    for (int d = 0; d < 3; d++) cube.corner[d] = parent->corner[d] + (child >> d & 1) * cube.size;
    for (int k = 0; k < count; k++) memcpy(corners[k], point_in(search, &cube, k, 1).x, sizeof corners[k]);
    cube.bound = bound_around(search, count, corners[0]);
    if (cube.size > 1e-8) offer(search, cube); /* a line or a point holds no heat */
  }
}

Peak find_spot_above(const Elements *cells, const Expression *data, double sign, double level) {
  Search search = {cells, data, sign, level, .count = 0};
  Peak peak = {-INFINITY, {0}};
  offer_cells(&search);
  for (int split = 0; split < MOST_SPLITS && search.count > 0; split++) {
    const Cube cube = search.cubes[0];
    memmove(search.cubes, search.cubes + 1, --search.count * sizeof cube);
    const MappedPoint center = point_in(&search, &cube, 7, 0.5);
    const double value = sign * expression_value(data, center.x);
    if (value > level && value > peak.value && isfinite(value))
      peak = (Peak){value, {center.x[0], center.x[1], center.x[2]}};
    if (peak.value - level > 0.99 * (cube.bound - level)) break;
    offer_children(&search, &cube);
  }
  return peak;
}
