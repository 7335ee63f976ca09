#include "app/output/line_files.h"
#include "app/output/csv.h"

void choose_line(Directory *directory, const char *name) {
  snprintf(directory->line_name, sizeof directory->line_name, "%.*s.csv", LONGEST_LINE_NAME, name);
}

PetscErrorCode line_files_reserve(Directory *directory, const OutputSettings *output) {
  PetscFunctionBeginUser;
  for (int l = 0; l < output->line_count; l++) {
    choose_line(directory, output->lines[l].origin->key);
    PetscCall(directory_reserve(directory, LINE_FILE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool write_rows(const void *rows, FILE *stream) {
  json_t *columns = json_array_get(rows, 0);
  csv_write_heading(columns, stream);
  for (size_t r = 0; r < json_array_size(rows); r++) csv_write_row(columns, json_array_get(rows, r), stream);
  return !ferror(stream);
}

PetscErrorCode line_files_write(Directory *directory, json_t *tables) {
  PetscFunctionBeginUser;
  const char *name;
  json_t *rows;
  json_object_foreach (tables, name, rows) {
    choose_line(directory, name);
    PetscCall(directory_draft_text(directory, LINE_FILE, write_rows, rows));
    PetscCall(directory_publish(directory));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void remove_summary_companions(Directory *directory) {
  const char *name;
  json_t *summary = is_first_rank() ? directory_read_json(directory, SUMMARY_FILE) : NULL, *unused;
  json_object_foreach (json_object_get(summary, "lines"), name, unused) {
    choose_line(directory, name);
    if (is_valid_line_name(name)) directory_remove(directory, LINE_FILE);
  }
  json_decref(summary);
  directory_remove(directory, REPORT_FILE);
  directory_remove(directory, CASES_FILE);
  directory_remove(directory, CASES_TABLE_FILE);
}
