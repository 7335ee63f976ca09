#include "problem/nonlinear.h"

/* The share of the data's range in which a capacity that depends on T is integrated. Without a range, it is a degree.
 */
enum { CAPACITY_PIECES = 32 };

static void include_value(const Problem *problem, const Value *origin, const Expression *value, Interval *range) {
  const MeshSettings *mesh = &problem->mesh;
  const double *corners[2] = {mesh->file_origin ? mesh->file.facts.lower : mesh->box.lower,
                              mesh->file_origin ? mesh->file.facts.upper : mesh->box.upper};
  for (int k = 0; k < 2 && origin && !value->uses_field; k++) {
    double x[3] = {0};
    for (int d = 0; d < mesh->dim; d++) x[d] = mesh->transform.scale * corners[k][d];
    if (isfinite(expression_value(value, x))) *range = interval_hull(*range, interval_at(expression_value(value, x)));
  }
}

void note_nonlinear_terms(Problem *problem) {
  Interval range = EMPTY_INTERVAL;
  if (!problem->time.starts_steady)
    include_value(problem, problem->time.initial_origin, &problem->time.initial, &range);
  for (int b = 0; b < problem->boundaries.count; b++) {
    const Entry *entry = &problem->boundaries.entries[b];
    problem->is_nonlinear |= is_nonlinear(&entry->material);
    include_value(problem, entry->value_origins[0], entry->values, &range);
    include_value(problem, entry->property_origins[AMBIENT], &entry->material.properties[AMBIENT], &range);
    include_value(problem, entry->property_origins[SURROUNDINGS], &entry->material.properties[SURROUNDINGS], &range);
  }
  problem->data_range = range.low <= range.high ? range : interval_at(0);
  const double width = interval_width(problem->data_range);
  for (int m = 0; m < problem->materials.count; m++) {
    Material *material = &problem->materials.entries[m].material;
    problem->is_nonlinear |= is_nonlinear(material);
    material->capacity_piece = width > 0 ? width / CAPACITY_PIECES : 1;
  }
  compiler_set_typical_field(problem->compiler, problem->data_range.low + width / 2);
}
