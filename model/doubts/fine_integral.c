#include "model/doubts/fine_integral.h"
#include "model/doubts/bound_loops.h"

enum { SAMPLES = 27, MAX_HALVINGS = 30 };
static const double OWN_TOLERANCE = 1e-3;
/* Bounds that are this many times wider than the samples' range may hide something. */
static const double HIDING = 3;

/* Gauss's rule of three points, and the derivatives at those points of the parabola through them, times their span. */
#define GAUSS_OFFSET 0.3872983346207417
static const double POINTS[3] = {0.5 - GAUSS_OFFSET, 0.5, 0.5 + GAUSS_OFFSET};
static const double WEIGHTS[3] = {5. / 18, 8. / 18, 5. / 18};
static const double SLOPES[3][3] = {{-3, 4, -1}, {-1, 0, 1}, {1, -4, 3}};
static const int STRIDES[3] = {1, 3, 9};

typedef struct {
  int32_t at[3]; /* counted in pieces of its own size */
  int8_t halvings[3];
  int8_t direction; /* across which it is best halved */
  double volume, value, magnitude, doubt, error;
} Piece;

typedef struct {
  const Expression *expression;
  Placement placement;
  FineIntegral result;
} Integration;

static void place_in_piece(const Placement *placement, const Piece *piece, const double within[3], double point[3]) {
  double reference[3] = {0};
  for (int d = 0; d < placement->dim; d++) reference[d] = (piece->at[d] + within[d]) / (1 << piece->halvings[d]);
  placement->place(placement->context, reference, point);
}

static double weight_of_sample(int dim, double (*points)[3], int sample) {
  double tangents[3][3] = {{0}}, normal[3], weight = 1;
  for (int d = 0; d < dim; d++) {
    const int own = sample / STRIDES[d] % 3;
    weight *= WEIGHTS[own] / (2 * GAUSS_OFFSET);
    for (int k = 0; k < 3; k++)
      for (int c = 0; c < 3; c++)
        tangents[d][c] += SLOPES[own][k] * (points[sample + (k - own) * STRIDES[d]][c] - points[sample][c]);
  }
  if (dim == 1) return weight * sqrt(dot_product(tangents[0], tangents[0]));
  cross_product(tangents[0], tangents[1], normal);
  return weight * (dim == 2 ? sqrt(dot_product(normal, normal)) : fabs(dot_product(normal, tangents[2])));
}

/* The sum of the widths of the bounds in the two halves. */
static double width_after_halving(const Integration *integration, double (*corners)[3], int direction) {
  const int count = 1 << integration->placement.dim, bit = 1 << direction;
  double width = 0, half[8][3] = {{0}};
  for (int side = 0; side <= bit; side += bit) {
    for (int k = 0; k < count; k++)
      for (int c = 0; c < 3; c++)
        half[k][c] =
            corners[k][c] + ((k & bit) == side ? 0 : (0.5 + BORDER_MARGIN) * (corners[k ^ bit][c] - corners[k][c]));
    width += range_width(range_around(integration->expression, count, (double *)half, 0));
  }
  return width;
}

/* Unless one direction narrows the bounds clearly more, the directions take turns. */
static int direction_by_bounds(const Integration *integration, double (*corners)[3], int last_direction) {
  const int dim = integration->placement.dim;
  int best = 0;
  double narrowest = INFINITY;
  for (int turn = 1; turn <= dim; turn++) {
    const int direction = (last_direction + turn) % dim;
    const double width = width_after_halving(integration, corners, direction);
    if (width >= 0.9 * narrowest) continue;
    narrowest = width;
    best = direction;
  }
  return best;
}

/* For smooth data, the doubt is how much the midpoint rule differs along each direction. */
static void judge_by_samples(int dim, const double values[SAMPLES], Piece *piece) {
  const int count = integer_power(3, dim);
  double largest = -1;
  for (int d = 0; d < dim; d++) {
    double bend = 0;
    for (int s = 0; s < count; s++)
      if (s / STRIDES[d] % 3 == 1) bend += fabs(values[s - STRIDES[d]] - 2 * values[s] + values[s + STRIDES[d]]);
    piece->doubt += bend * 3 / count * WEIGHTS[0] * piece->volume;
    if (bend > largest) piece->direction = (int8_t)d;
    largest = fmax(largest, bend);
  }
  piece->error = 0.1 * piece->doubt;
}

static void note_extremes(FineIntegral *result, double value, const double point[3]) {
  for (int end = 0; end < 2; end++) {
    if (end ? value <= result->extremes[end] : value >= result->extremes[end]) continue;
    result->extremes[end] = value;
    for (int c = 0; c < 3; c++) result->extreme_points[end][c] = point[c];
  }
}

/* The piece comes with its position, and with the direction of its last halving. */
static void integrate_piece(Integration *integration, Piece *piece) {
  const int dim = integration->placement.dim, count = integer_power(3, dim), corner_count = 1 << dim;
  double points[SAMPLES + 8][3] = {{0}}, values[SAMPLES] = {0}, within[3] = {0};
  double(*corners)[3] = points + count;
  for (int s = 0; s < count + corner_count; s++) {
    for (int d = 0; d < dim; d++)
      within[d] = s < count ? POINTS[s / STRIDES[d] % 3] : (s - count) >> d & 1 ? 1 - BORDER_MARGIN : BORDER_MARGIN;
    place_in_piece(&integration->placement, piece, within, points[s]);
  }
  Range seen = {INFINITY, -INFINITY, false};
  piece->volume = piece->value = piece->magnitude = piece->doubt = 0;
  for (int s = 0; s < count; s++) {
    const double weight =
        weight_of_sample(dim, points, s) * revolution_at(integration->placement.is_axisymmetric, points[s]);
    values[s] = finite_value(integration->expression, points[s]);
    piece->volume += weight;
    piece->value += weight * values[s];
    piece->magnitude += weight * fabs(values[s]);
    seen = range_union(seen, range_of(values[s], values[s]));
    note_extremes(&integration->result, values[s], points[s]);
  }
  const Range bounds = range_around(integration->expression, count + corner_count, (double *)points, 0);
  if (bounds.jumps || range_width(bounds) > HIDING * range_width(seen)) {
    piece->doubt = range_width(bounds) * piece->volume;
    piece->error = 0.1 * range_width(seen) * piece->volume;
    piece->direction = (int8_t)direction_by_bounds(integration, corners, piece->direction);
  } else {
    judge_by_samples(dim, values, piece);
  }
  if (piece->halvings[piece->direction] == MAX_HALVINGS) piece->doubt = 0;
}

FineIntegral integrate_finely(const Expression *expression, Placement placement, int most_pieces, double tolerance) {
  Integration integration = {expression, placement, {.extremes = {INFINITY, -INFINITY}}};
  Piece pieces[MAX_PIECES];
  int count = 1;
  pieces[0] = (Piece){0};
  integrate_piece(&integration, &pieces[0]);
  while (count < most_pieces && count < MAX_PIECES) {
    Piece *worst = pieces;
    double magnitude = 0;
    for (Piece *piece = pieces; piece < pieces + count; piece++) {
      magnitude += piece->magnitude;
      if (piece->doubt > worst->doubt) worst = piece;
    }
    if (worst->doubt <= fmax(tolerance, OWN_TOLERANCE * magnitude)) break;
    worst->halvings[worst->direction]++;
    worst->at[worst->direction] *= 2;
    Piece *upper = &pieces[count++];
    *upper = *worst;
    upper->at[upper->direction]++;
    integrate_piece(&integration, worst);
    integrate_piece(&integration, upper);
  }
  FineIntegral *result = &integration.result;
  for (const Piece *piece = pieces; piece < pieces + count; piece++) {
    result->volume += piece->volume;
    result->value += piece->value;
    result->magnitude += piece->magnitude;
    result->variance += piece->error * piece->error;
    result->error += piece->error;
  }
  return *result;
}
