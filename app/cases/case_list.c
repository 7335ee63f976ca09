#include "app/cases/case_list.h"
#include "app/cases/convergence.h"
#include "app/output/csv.h"
#include "model/measure/json.h"

#include "study/results/headlines.h"

void case_list_create(const Cases *cases, CaseList *list) {
  *list = (CaseList){cases, json_array(), json_array(), json_array()};
  for (int c = 0; c < cases->count; c++) {
    const Case *one = &cases->list[c];
    json_array_append_new(list->records, json_pack("{ss ss so}", "case", one->entry ? one->entry->key : one->folder,
                                                   "folder", one->folder, "values", describe_swept_values(cases, c)));
    json_array_append_new(list->rows, json_object());
    json_array_append_new(list->headlines, json_array());
  }
}

void case_list_destroy(CaseList *list) {
  json_decref(list->records);
  json_decref(list->rows);
  json_decref(list->headlines);
}

void case_list_add_summary(CaseList *list, int index, const Problem *problem, const json_t *summary) {
  json_t *record = case_record(list, index), *row = json_array_get(list->rows, (size_t)index);
  json_t *results = json_copy((json_t *)summary);
  json_object_update(row, json_object_get(summary, "finished_case")); /* for the history's first column */
  json_object_del(row, "checksum");
  json_object_del(results, "finished_case");
  add_flat_numbers(results, row);
  json_decref(results);
  json_object_set_new(record, "warnings",
                      json_integer((json_int_t)json_array_size(json_object_get(summary, "warnings"))));
  if (json_integer_value(json_object_get(record, "status")) == EXIT_SOLVED)
    json_array_set_new(list->headlines, (size_t)index, list_headlines(problem->whole_equation, summary));
}

static json_t *table_row(const CaseList *list, int index) {
  const json_t *record = case_record(list, index);
  json_t *row = json_pack("{sO}", "case", json_object_get(record, "case")), *value;
  const char *path;
  json_object_foreach (json_object_get(record, "values"), path, value) {
    char *text = json_is_number(value) || json_is_string(value)
                     ? NULL
                     : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_object_set_new(row, path, text ? json_string(text) : json_incref(value));
    free(text);
  }
  json_object_update_missing(row, json_array_get(list->rows, (size_t)index));
  /* By these the table is known as ours, also if no case has results. */
  json_object_update_missing_new(row, json_pack("{sn sn sn}", "ranks", "cells", "hanging_cells"));
  return row;
}

static bool write_table(const void *content, FILE *stream) {
  const CaseList *list = content;
  json_t *columns = json_object(), *rows = json_array();
  for (int c = 0; c < list->cases->count; c++) json_array_append_new(rows, table_row(list, c));
  for (int has_results = 1; has_results >= 0; has_results--)
    for (size_t r = 0; r < json_array_size(rows); r++)
      if ((json_object_size(json_array_get(list->rows, r)) > 0) == has_results)
        json_object_update_missing(columns, json_array_get(rows, r));
  json_object_set_new(columns, "status", json_null());
  csv_write_heading(columns, stream);
  for (size_t r = 0; r < json_array_size(rows); r++) {
    json_object_set(json_array_get(rows, r), "status", json_object_get(case_record(list, (int)r), "status"));
    csv_write_row(columns, json_array_get(rows, r), stream);
  }
  json_decref(columns);
  json_decref(rows);
  return !ferror(stream);
}

PetscErrorCode case_list_write(const CaseList *list, Directory *directory) {
  PetscFunctionBeginUser;
  const Cases *cases = list->cases;
  json_t *swept = json_array();
  for (int k = 0; k < cases->swept_count; k++) json_array_append_new(swept, json_string(cases->swept_paths[k]));
  json_t *whole = json_pack("{ss so sO so}", "version", TESSERA_VERSION, "swept", swept, "cases", list->records,
                            "convergence", measure_convergence(cases, list->rows, list->headlines));
  PetscCall(directory_draft_problem(directory, cases->base));
  PetscCall(directory_draft_text(directory, CASES_TABLE_FILE, write_table, list));
  PetscCall(directory_draft_json(directory, CASES_FILE, whole));
  json_decref(whole);
  PetscCall(directory_publish(directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Label outcome_phrase(const CaseList *list, int index) {
  enum { SHOWN_RESULTS = 3 };
  const json_t *record = case_record(list, index), *status = json_object_get(record, "status");
  const json_t *headlines = json_array_get(list->headlines, (size_t)index);
  if (!status) return (Label){"not begun"};
  if (json_integer_value(status) == EXIT_STOPPED) return (Label){"stopped"};
  if (json_integer_value(status) == EXIT_NOT_CONVERGED) return (Label){"not converged"};
  if (json_integer_value(status) != EXIT_SOLVED) return (Label){"failed"};
  Label phrase = {""};
  size_t length = 0;
  for (size_t h = 0; h < PetscMin(SHOWN_RESULTS, json_array_size(headlines)); h++) {
    const json_t *result = json_array_get(headlines, h);
    length += (size_t)snprintf(phrase.text + length, sizeof phrase.text - length, "%s%.50s %.60s%s", h ? ", " : "",
                               json_string_value(json_object_get(result, "key")), number_phrase(result, "value").text,
                               json_is_true(json_object_get(result, "singular")) ? " (singular)" : "");
  }
  if (number_at(record, "warnings") > 0)
    snprintf(phrase.text + length, sizeof phrase.text - length, "; %.0f warning(s)", number_at(record, "warnings"));
  return phrase;
}

void case_list_print(const CaseList *list) {
  const Cases *cases = list->cases;
  int width = 0;
  for (int c = 0; c < cases->count; c++) width = PetscMax(width, (int)strlen(cases->list[c].folder));
  say("\nAll cases:");
  for (int c = 0; c < cases->count; c++) say("  %-*s  %s", width, cases->list[c].folder, outcome_phrase(list, c).text);
  json_t *convergence = measure_convergence(cases, list->rows, list->headlines);
  print_convergence(convergence);
  json_decref(convergence);
}
