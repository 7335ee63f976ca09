/* Both faces are projected onto the plane that touches the first at its center. Their outlines are polygons there, and
 * one is clipped by the other, as in Puso and Laursen's mortar method. */
#include "operator/joints/overlap.h"
#include "operator/geometry/shape_functions.h"
#include <string.h>

enum { MOST_PIECES = 12, MOST_VERTICES = 16 * MOST_PIECES, NEWTON_STEPS = 12 };
/* As shares of an edge's length: the bulge that counts as none, and the bulge that a piece of it may have. */
static const double STRAIGHT = 1e-6, PIECE_BULGE = 2e-3;

typedef struct {
  int count;
  double at[MOST_VERTICES][2];
} Polygon;

typedef struct {
  const Elements *elements[2];
  int32_t faces[2];
  double origin[3], normal[3], axes[2][3];
  const Rule *rule;
  OverlapVisitor *visit;
  void *context;
  OverlapPoint point; /* the latest, from which the search for the next one starts */
} Projection;

static MappedPoint map_with_tangents(const Elements *elements, int32_t element, const double at[3],
                                     double tangents[3][3]) {
  MappedPoint point = {.volume = 0};
  shape_through(elements, element, at, point.x, tangents);
  invert_tangents(elements->dim, elements->space_dim, tangents, &point);
  for (int c = 0; c < 3 && elements->sides; c++) point.normal[c] *= elements->sides[element];
  return point;
}

MappedPoint map_through(const Elements *elements, int32_t element, const double at[3]) {
  double tangents[3][3];
  return map_with_tangents(elements, element, at, tangents);
}

static void project(const Projection *projection, const double x[3], double planar[2]) {
  const double *origin = projection->origin, offset[3] = {x[0] - origin[0], x[1] - origin[1], x[2] - origin[2]};
  for (int a = 0; a < 2; a++) planar[a] = dot_product(projection->axes[a], offset);
}

/* The point that lies a share of the way from one corner to another. */
static void project_between(const Projection *projection, int side, int from, int to, double share, double planar[2]) {
  const Elements *faces = projection->elements[side];
  double at[3], x[3], tangents[3][3];
  for (int d = 0; d < 3; d++)
    at[d] = (1 - share) * corner_coordinate(type_of(faces), from, d) + share * corner_coordinate(type_of(faces), to, d);
  shape_through(faces, projection->faces[side], at, x, tangents);
  project(projection, x, planar);
}

/* Twice the area of the triangle, which is positive if it turns left. */
static double turn_of(const double a[2], const double b[2], const double c[2]) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

static double area_of(const Polygon *polygon) {
  double area = 0;
  for (int k = 2; k < polygon->count; k++) area += turn_of(polygon->at[0], polygon->at[k - 1], polygon->at[k]) / 2;
  return area;
}

static void append(Polygon *polygon, const double at[2]) {
  if (polygon->count < MOST_VERTICES) memcpy(polygon->at[polygon->count++], at, sizeof polygon->at[0]);
}

/* Adds all of an edge but its end. Points on a curved edge would cut off some area, so they are moved outward by as
 * much as keeps the area of a parabola. A few pieces are then enough. */
static void trace_edge(const Projection *projection, int side, int from, int to, Polygon *outline) {
  double start[2], end[2], middle[2], bulge[2];
  project_between(projection, side, from, to, 0, start);
  append(outline, start);
  if (projection->elements[side]->shapes[projection->faces[side]] != SHAPE_CURVED) return;
  project_between(projection, side, from, to, 1, end);
  project_between(projection, side, from, to, 0.5, middle);
  const double share = fabs(turn_of(start, end, middle)) / (pow(end[0] - start[0], 2) + pow(end[1] - start[1], 2));
  if (!(share > STRAIGHT)) return;
  const int pieces = (int)fmin(MOST_PIECES, fmax(2, ceil(sqrt(share / PIECE_BULGE))));
  for (int a = 0; a < 2; a++) bulge[a] = middle[a] - (start[a] + end[a]) / 2;
  for (int k = 1; k < pieces; k++) {
    double at[2];
    project_between(projection, side, from, to, (double)k / pieces, at);
    for (int a = 0; a < 2; a++) at[a] += bulge[a] * 2 / (3 * pieces * (pieces - 1));
    append(outline, at);
  }
}

/* It runs counterclockwise. */
static void trace_outline(const Projection *projection, int side, Polygon *outline) {
  static const int round_face[2][4] = {{0, 1, 3, 2}, {0, 1, 2}};
  const Elements *faces = projection->elements[side];
  const int *corners = round_face[faces->is_simplex], count = corners_per_element(faces);
  outline->count = 0;
  for (int k = 0; k < count; k++) trace_edge(projection, side, corners[k], corners[(k + 1) % count], outline);
  if (area_of(outline) >= 0) return;
  for (int low = 0, high = outline->count - 1; low < high; low++, high--)
    for (int a = 0; a < 2; a++) {
      const double kept = outline->at[low][a];
      outline->at[low][a] = outline->at[high][a];
      outline->at[high][a] = kept;
    }
}

/* Newton's method finds the face's point over `planar`. It returns false if the face folds over on the way. */
static bool lift(Projection *projection, int side, const double planar[2]) {
  const Elements *faces = projection->elements[side];
  double *at = projection->point.reference[side];
  for (int iteration = 0; iteration < NEWTON_STEPS; iteration++) {
    double tangents[3][3], miss[2], slopes[2][2] = {{1, 0}, {0, 1}};
    projection->point.on[side] = map_with_tangents(faces, projection->faces[side], at, tangents);
    project(projection, projection->point.on[side].x, miss);
    for (int a = 0; a < 2; a++) miss[a] = planar[a] - miss[a];
    for (int d = 0; d < faces->dim; d++)
      for (int a = 0; a < 2; a++) slopes[d][a] = dot_product(tangents[d], projection->axes[a]);
    const double determinant = slopes[0][0] * slopes[1][1] - slopes[0][1] * slopes[1][0];
    const double step[2] = {(miss[0] * slopes[1][1] - miss[1] * slopes[1][0]) / determinant,
                            (miss[1] * slopes[0][0] - miss[0] * slopes[0][1]) / determinant};
    const double length = fabs(step[0]) + fabs(step[1]);
    if (length < 1e-12 || (length < 1e-7 && iteration > 3)) return true; /* far from the origin, rounding is larger */
    if (!isfinite(length)) break;
    for (int d = 0; d < faces->dim; d++) at[d] += step[d] * fmin(1, 2 / length);
  }
  center_point(type_of(faces), at);
  return false;
}

static void visit_point(Projection *projection, const double planar[2], double weight) {
  OverlapPoint *point = &projection->point;
  if (weight == 0 || !lift(projection, 0, planar) || !lift(projection, 1, planar)) return;
  point->weight = weight / dot_product(point->on[0].normal, projection->normal) *
                  revolution_at(projection->elements[0]->is_axisymmetric, point->on[0].x);
  projection->visit(projection->context, point);
}

/* A fan of quadrilaterals, of which the last may be a triangle. */
static void visit_polygon(Projection *projection, const Polygon *polygon) {
  const Rule *rule = projection->rule;
  for (int k = 1; k + 1 < polygon->count; k += 2) {
    const double *a = polygon->at[0], *b = polygon->at[k], *c = polygon->at[k + 1],
                 *d = polygon->at[k + 2 < polygon->count ? k + 2 : k + 1];
    for (int q = 0; q < rule->count * rule->count; q++) {
      const double s = rule->points[q % rule->count], t = rule->points[q / rule->count];
      double planar[2], along[2], across[2];
      for (int i = 0; i < 2; i++) {
        along[i] = (1 - t) * (b[i] - a[i]) + t * (c[i] - d[i]);
        across[i] = (1 - s) * (d[i] - a[i]) + s * (c[i] - b[i]);
        planar[i] = a[i] + s * (b[i] - a[i]) + t * across[i];
      }
      visit_point(projection, planar,
                  rule->weights[q % rule->count] * rule->weights[q / rule->count] *
                      (along[0] * across[1] - along[1] * across[0]));
    }
  }
}

/* Sutherland and Hodgman's step: it keeps what lies to the left of the line. A vertex that is on the line but for
 * rounding stays as it is, so that faces with a common edge leave no slivers. */
static void clip_by_line(const Polygon *subject, const double from[2], const double to[2], Polygon *kept) {
  const double on_line = 1e-11 * (pow(to[0] - from[0], 2) + pow(to[1] - from[1], 2));
  kept->count = 0;
  for (int k = 0; k < subject->count; k++) {
    const double *a = subject->at[k], *b = subject->at[(k + 1) % subject->count];
    const double height = turn_of(from, to, a), next = turn_of(from, to, b), share = height / (height - next);
    if (height >= -on_line) append(kept, a);
    if (fmin(height, next) < -on_line && fmax(height, next) > on_line)
      append(kept, (double[2]){a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])});
  }
}

static void visit_clipped(Projection *projection, const Polygon *subject, const Polygon *convex) {
  Polygon buffers[2];
  for (int k = 0; k < convex->count && subject->count > 2; subject = &buffers[k++ % 2])
    clip_by_line(subject, convex->at[k], convex->at[(k + 1) % convex->count], &buffers[k % 2]);
  if (area_of(subject) > 1e-10 * area_of(convex)) visit_polygon(projection, subject);
}

static bool is_convex_at(const Polygon *polygon, int k) {
  const int count = polygon->count;
  return turn_of(polygon->at[(k + count - 1) % count], polygon->at[k % count], polygon->at[(k + 1) % count]) >= 0;
}

/* An outline with a hollow edge is cut into convex sectors about its center. */
static void visit_surfaces(Projection *projection) {
  static const double center[2] = {0, 0};
  Polygon own, other, sector;
  trace_outline(projection, 0, &own);
  trace_outline(projection, 1, &other);
  int first = 0;
  while (first < own.count && is_convex_at(&own, first)) first++;
  if (first == own.count) visit_clipped(projection, &other, &own);
  for (int k = first; first < own.count && k < first + own.count;) {
    sector.count = 0;
    append(&sector, center);
    append(&sector, own.at[k % own.count]);
    do append(&sector, own.at[++k % own.count]);
    while (is_convex_at(&own, k) && turn_of(center, sector.at[1], own.at[(k + 1) % own.count]) > 0);
    visit_clipped(projection, &other, &sector);
  }
}

static void visit_lines(Projection *projection) {
  double low = -INFINITY, high = INFINITY, ends[2][2];
  for (int side = 0; side < 2; side++) {
    for (int k = 0; k < 2; k++) project_between(projection, side, 0, 1, k, ends[k]);
    low = fmax(low, fmin(ends[0][0], ends[1][0]));
    high = fmin(high, fmax(ends[0][0], ends[1][0]));
  }
  for (int q = 0; q < projection->rule->count && low < high; q++)
    visit_point(projection, (double[2]){low + projection->rule->points[q] * (high - low), 0},
                projection->rule->weights[q] * (high - low));
}

void visit_overlap(const Elements *faces, int32_t face, const Elements *others, int32_t other, const Rule *rule,
                   OverlapVisitor *visit, void *context) {
  Projection projection = {{faces, others}, {face, other}, .rule = rule, .visit = visit, .context = context};
  double tangents[3][3];
  for (int side = 0; side < 2; side++) center_point(type_of(faces), projection.point.reference[side]);
  const MappedPoint center = map_with_tangents(faces, face, projection.point.reference[0], tangents);
  if (!(center.determinant > 0)) return;
  for (int c = 0; c < 3; c++) {
    projection.origin[c] = center.x[c];
    projection.normal[c] = center.normal[c];
    projection.axes[0][c] = tangents[0][c] / sqrt(dot_product(tangents[0], tangents[0]));
  }
  cross_product(projection.normal, projection.axes[0], projection.axes[1]);
  (faces->dim == 2 ? visit_surfaces : visit_lines)(&projection);
}
