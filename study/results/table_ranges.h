/* Watches whether a run reads the tables of files outside their range. */
#pragma once
#include "expression/table_range.h"
#include "model/model.h"

typedef struct {
  TableExcursion excursion;
  double x[3], time;
  int has_place; /* the datum differs from point to point */
} TableReading;

/* It starts as zeros. */
typedef struct {
  bool has_seen_all_points;
  TableReading furthest[MOST_TABLES]; /* on this rank */
} TableRanges;

/* At the model's time, and at the nodes. `values` is the solution on the host. If it is NULL, only the data that are
 * the same everywhere are looked at. */
void table_ranges_update(const Model *model, const double *values, TableRanges *ranges);
/* Collective. */
json_t *table_ranges_save(const Model *model, const TableRanges *ranges);
void table_ranges_restore(const json_t *saved, TableRanges *ranges);
/* Collective. */
void warn_of_table_ranges(const Model *model, const TableRanges *ranges);
