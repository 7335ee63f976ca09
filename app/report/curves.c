#include "app/report/curves.h"
#include "app/output/csv.h"
#include "model/measure/json.h"

enum { FEWEST_POINTS = 16, MOST_POINTS = 2000 };

typedef struct {
  int column_count, width;
  bool *is_kept; /* [column] */
  size_t row_count;
  double *numbers; /* [row][kept column]; NaN for an empty cell */
} Columns;

static PetscErrorCode read_numbers(FILE *stream, Columns *table) {
  PetscFunctionBeginUser;
  size_t capacity = 0;
  for (char *row; (row = csv_read_row(stream)); free(row)) {
    if (table->row_count == capacity)
      PetscCall(PetscRealloc((capacity = 2 * capacity + 256) * table->width * sizeof(double), &table->numbers));
    double *first = &table->numbers[table->row_count * table->width], *next = first;
    char *cell = row, *end;
    for (int column = 0; column < table->column_count; column++) {
      const double number = table->is_kept[column] ? strtod(cell, &end) : NAN;
      if (table->is_kept[column]) *next++ = end == cell ? NAN : number;
      cell = strchrnul(cell, ',');
      cell += *cell == ',';
    }
    table->row_count += isfinite(*first) != 0;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each stretch of rows gives its lowest and its highest point, so no spike is lost. The two ends stay too. */
static json_t *thin_curve(const Columns *table, int kept, size_t points) {
  const size_t rows = table->row_count, stretch = rows <= points ? 1 : 2 * rows / points + 1,
               width = (size_t)table->width;
  const double *values = table->numbers + kept;
  json_t *x = json_array(), *y = json_array();
  for (size_t first = 0; first < rows; first += stretch) {
    const size_t end = PetscMin(rows, first + stretch);
    size_t low = first, high = first;
    for (size_t r = first; r < end; r++) {
      if (values[r * width] < values[low * width] || isnan(values[low * width])) low = r;
      if (values[r * width] > values[high * width] || isnan(values[high * width])) high = r;
    }
    for (size_t r = first; r < end; r++) {
      if (r != low && r != high && r != 0 && r != rows - 1) continue;
      json_array_append_new(x, json_real(table->numbers[r * width]));
      json_array_append_new(y, json_number(values[r * width]));
    }
  }
  return json_pack("{so so}", "x", x, "y", y);
}

PetscErrorCode read_curves(const char *path, ColumnFilter *is_wanted, const void *context, int most_points,
                           json_t **curves) {
  PetscFunctionBeginUser;
  FILE *stream = fopen(path, "r");
  *curves = NULL;
  if (!stream) PetscFunctionReturn(PETSC_SUCCESS);
  json_t *heading = csv_read_heading(stream), *names = json_array(), *list = json_array(), *unused;
  Columns table = {0};
  const char *name;
  PetscCall(PetscMalloc1(json_object_size(heading), &table.is_kept));
  json_object_foreach (heading, name, unused) {
    const bool is_kept = table.is_kept[table.column_count] = table.column_count == 0 || is_wanted(name, context);
    table.column_count++;
    if (is_kept) json_array_append_new(names, json_string(name));
  }
  table.width = (int)json_array_size(names);
  if (table.width > 1) PetscCall(read_numbers(stream, &table));
  fclose(stream);
  for (int k = 1; k < table.width && table.row_count > 0; k++) {
    json_t *curve =
        thin_curve(&table, k, (size_t)PetscMax(FEWEST_POINTS, PetscMin(MOST_POINTS, most_points / table.width)));
    json_object_set(curve, "name", json_array_get(names, (size_t)k));
    json_array_append_new(list, curve);
  }
  *curves = json_pack("{sO? so}", "axis", json_array_get(names, 0), "curves", list);
  json_decref(heading);
  json_decref(names);
  PetscCall(PetscFree(table.is_kept));
  PetscCall(PetscFree(table.numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
