#include "study/results/table_ranges.h"
#include "operator/sampling.h"
#include "problem/warnings.h"

static void look_at_point(const Expression *expression, const double x[3], double u, double time, TableRanges *ranges) {
  const TableExcursion excursion = find_table_excursion(expression, x, u);
  TableReading *furthest = &ranges->furthest[excursion.table];
  if (excursion.excess > furthest->excursion.excess)
    *furthest = (TableReading){
        excursion, {x[0], x[1], x[2]}, time, expression->uses_field || expression_varies_in_space(expression)};
}

/* A material of -1 stands for all. */
static void look_at_datum(const Region *region, int material, const Expression *expression, const double *values,
                          double time, TableRanges *ranges) {
  if (!expression_uses(expression, OP_GRID)) return;
  const bool is_uniform = !expression->uses_field && !expression_varies_in_space(expression);
  const bool changes = expression->uses_field || (material >= 0 && expression_uses(expression, OP_TIME));
  if ((!values && !is_uniform) || (ranges->has_seen_all_points && !changes)) return;
  if (is_uniform) {
    look_at_point(expression, (double[3]){0}, 0, time, ranges);
    return;
  }
  const Elements *elements = &region->elements;
  const Basis at_nodes = basis_at_nodes(elements);
  Sample samples[MAX_SAMPLES];
  for (int32_t e = 0; e < elements->count; e++) {
    if (material >= 0 && elements->materials[e] != material) continue;
    for (int i = sample_region(region, &at_nodes, e, values, samples) - 1; i >= 0; i--)
      look_at_point(expression, samples[i].x,
                    region->plastic_strains ? fmax(0, samples[i].plastic[EQUIVALENT_STRAIN]) : samples[i].temperature,
                    time, ranges);
  }
}

void table_ranges_update(const Model *model, const double *values, TableRanges *ranges) {
  const Problem *problem = model->problem;
  const double time = model->code.time;
  if (problem->tables.count == 0) return;
  for (const Region *region = model->regions; region < model->regions + REGION_COUNT; region++)
    for (int m = 0; m < region->material_count; m++)
      for (int p = 0; p < PROPERTY_COUNT; p++)
        if (p != CAPACITY || problem->time.origin)
          look_at_datum(region, m, &region->materials[m].properties[p], values, time, ranges);
  for (int b = 0; b < problem->boundaries.count; b++)
    for (int c = 0; c < problem->components; c++)
      look_at_datum(&model->regions[FACES], b, &model->boundary_values[b][c], values, time, ranges);
  look_at_datum(&model->regions[CELLS], -1, &problem->time.initial, values, 0, ranges);
  ranges->has_seen_all_points |= values != NULL;
}

static TableReading furthest_of_all_ranks(const Model *model, const TableRanges *ranges, int table) {
  TableReading reading = ranges->furthest[table];
  struct {
    double excess;
    int rank;
  } furthest = {reading.excursion.excess, 0};
  MPI_Comm_rank(model->mesh->comm, &furthest.rank);
  MPI_Allreduce(MPI_IN_PLACE, &furthest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, model->mesh->comm);
  MPI_Bcast(&reading, sizeof reading, MPI_BYTE, furthest.rank, model->mesh->comm);
  return reading;
}

/* One list serves json_pack and json_unpack. `of` is empty for the first, and & for the second. */
#define READING_FORMAT "{sf sf si s[fff] sf sb}"
#define READING_FIELDS(of, reading)                                                                                    \
  "excess", of(reading).excursion.excess, "at", of(reading).excursion.at, "axis", of(reading).excursion.axis, "x",     \
      of(reading).x[0], of(reading).x[1], of(reading).x[2], "time", of(reading).time, "has_place",                     \
      of(reading).has_place

json_t *table_ranges_save(const Model *model, const TableRanges *ranges) {
  json_t *saved = json_array();
  for (int t = 0; t < model->problem->tables.count; t++) {
    const TableReading reading = furthest_of_all_ranks(model, ranges, t);
    json_array_append_new(saved, json_pack(READING_FORMAT, READING_FIELDS(, reading)));
  }
  return saved;
}

void table_ranges_restore(const json_t *saved, TableRanges *ranges) {
  for (size_t t = 0; t < PetscMin(json_array_size(saved), MOST_TABLES); t++) {
    TableReading reading = {0};
    const int unpacked = json_unpack(json_array_get(saved, t), READING_FORMAT, READING_FIELDS(&, reading));
    if (unpacked == 0 && reading.excursion.axis >= 0 && reading.excursion.axis < 3) ranges->furthest[t] = reading;
  }
}

void warn_of_table_ranges(const Model *model, const TableRanges *ranges) {
  const Problem *problem = model->problem;
  for (int t = 0; t < problem->tables.count; t++) {
    const TableReading reading = furthest_of_all_ranks(model, ranges, t);
    if (reading.excursion.excess == 0) continue;
    Label where = {""};
    int length = 0;
    if (reading.has_place)
      length =
          snprintf(where.text, sizeof where.text, " for the point %s", point_phrase(problem->mesh.dim, reading.x).text);
    if (has_steps(problem))
      snprintf(where.text + length, sizeof where.text - (size_t)length, " when t = %g", reading.time);
    warn_of_left_table(&problem->tables.list[t], reading.excursion.axis, reading.excursion.at, where.text);
  }
}
