#include "problem/entries/nonlinear.h"

/* The share of the data's range in which a capacity that depends on T is integrated. Without a range, it is a degree.
 */
enum { CAPACITY_PIECES = 32 };

static void include_value(const MeshSettings *mesh, const Value *origin, const Expression *value, Interval *range) {
  const double *corners[2] = {mesh->file_origin ? mesh->file.facts.lower : mesh->box.lower,
                              mesh->file_origin ? mesh->file.facts.upper : mesh->box.upper};
  for (int k = 0; k < 2 && origin && !value->uses_field; k++) {
    double x[3] = {0};
    for (int d = 0; d < mesh->dim; d++) x[d] = mesh->transform.scale * corners[k][d];
    if (isfinite(expression_value(value, x))) *range = interval_hull(*range, interval_at(expression_value(value, x)));
  }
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

bool note_nonlinear_terms(Compiler *compiler, Interval data_range, Entries *materials, const Entries *boundaries) {
  const double width = interval_width(data_range);
  bool any = false;
  for (int b = 0; b < boundaries->count; b++) any |= is_nonlinear(&boundaries->entries[b].material);
  for (int m = 0; m < materials->count; m++) {
    Material *material = &materials->entries[m].material;
    any |= is_nonlinear(material);
    material->capacity_piece = width > 0 ? width / CAPACITY_PIECES : 1;
  }
  compiler_set_typical_field(compiler, data_range.low + width / 2);
  return any;
}
