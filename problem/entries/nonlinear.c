#include "problem/entries/nonlinear.h"
#include "expression/tangent.h"

/* A capacity that depends on T is integrated in pieces. They are at most this share of the data's range, or a degree if
 * there is no range. Its peaks are sought on a finer grid, and so many degrees above the data, since sources may take
 * the body there. */
enum { CAPACITY_PIECES = 32, SEARCHED_PIECES = 8192, SEARCHED_DEGREES = 1000 };

/* The way from the lower corner of the mesh to the upper one, before any transform. */
static void point_in_mesh(const MeshSettings *mesh, double share, double x[3]) {
  const double *lower = mesh->file_origin ? mesh->file.facts.lower : mesh->box.lower,
               *upper = mesh->file_origin ? mesh->file.facts.upper : mesh->box.upper;
  for (int d = 0; d < 3; d++) x[d] = d < mesh->dim ? mesh->transform.scale * between(lower[d], upper[d], share) : 0;
}

static void include_value(const MeshSettings *mesh, const Value *origin, const Expression *value, Interval *range) {
  for (int k = 0; k < 2 && origin && !value->uses_field; k++) {
    double x[3];
    point_in_mesh(mesh, k, x);
    if (isfinite(expression_value(value, x))) *range = interval_hull(*range, interval_at(expression_value(value, x)));
  }
}

/* Halves the piece until it gives the same heat as the finer grid, everywhere in the range. */
static double fit_piece(const Expression *capacity, const double x[3], double low, double width, double piece) {
  const double fine = width / SEARCHED_PIECES;
  double stored[SEARCHED_PIECES];
  for (int k = 0; k < SEARCHED_PIECES; k++)
    stored[k] = integral_over_field(capacity, x, low + k * fine, low + (k + 1) * fine, fine);
  for (bool is_missed = true; is_missed && piece > fine;) {
    const int stride = (int)fmin(ceil(piece / fine), SEARCHED_PIECES);
    is_missed = false;
    for (int first = 0; first + stride <= SEARCHED_PIECES && !is_missed; first += stride) {
      double sum = 0;
      for (int k = first; k < first + stride; k++) sum += stored[k];
      const double from = low + first * fine,
                   whole = integral_over_field(capacity, x, from, from + stride * fine, INFINITY);
      is_missed = sum > 0 && fabs(whole - sum) > 1e-5 * sum;
    }
    if (is_missed) piece /= 2;
  }
  return piece;
}

static double capacity_piece(const MeshSettings *mesh, const Expression *capacity, Interval data) {
  const double width = interval_width(data);
  double x[3], piece = width > 0 ? width / CAPACITY_PIECES : 1;
  if (!capacity->uses_field) return piece;
  point_in_mesh(mesh, 0.5, x);
  if (width > 0) piece = fit_piece(capacity, x, data.low, width, piece);
  return fit_piece(capacity, x, data.high, SEARCHED_DEGREES, piece);
}

Interval range_of_data(const MeshSettings *mesh, const TimeSettings *time, const Entries *boundaries) {
  Interval range = EMPTY_INTERVAL;
  if (!time->starts_steady) include_value(mesh, time->initial_origin, &time->initial, &range);
  for (const Entry *entry = boundaries->entries; entry < boundaries->entries + boundaries->count; entry++) {
    include_value(mesh, entry->value_origins[0], entry->values, &range);
    include_value(mesh, entry->property_origins[AMBIENT], &entry->material.properties[AMBIENT], &range);
    include_value(mesh, entry->property_origins[SURROUNDINGS], &entry->material.properties[SURROUNDINGS], &range);
  }
  return range.low <= range.high ? range : interval_at(0);
}

bool note_nonlinear_terms(const MeshSettings *mesh, Interval data_range, Entries *materials,
                          const Entries *boundaries) {

  bool any = false;
  for (int b = 0; b < boundaries->count; b++) any |= is_nonlinear(&boundaries->entries[b].material);
  for (int m = 0; m < materials->count; m++) {
    Material *material = &materials->entries[m].material;
    any |= is_nonlinear(material);
    material->capacity_piece = capacity_piece(mesh, &material->properties[CAPACITY], data_range);
  }

  return any;
}
