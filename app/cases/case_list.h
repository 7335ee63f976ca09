/* What has become of each case: cases.json, and the table cases.csv. Only the first rank's list counts. */
#pragma once
#include "app/output/directory.h"
#include "problem/cases.h"

typedef struct {
  const Cases *cases;
  json_t *records;   /* [case]: as cases.json has them. One that has not been tried has no `status` */
  json_t *rows;      /* [case]: the numbers of its summary */
  json_t *headlines; /* [case] */
} CaseList;

void case_list_create(const Cases *cases, CaseList *list);
void case_list_destroy(CaseList *list);

static inline json_t *case_record(const CaseList *list, int index) {
  return json_array_get(list->records, (size_t)index);
}
void case_list_add_summary(CaseList *list, int index, const Problem *problem, const json_t *summary);

/* Collective. Also writes the problem with its cases. */
PetscErrorCode case_list_write(const CaseList *list, Directory *directory);
/* A line for each case, and how far the results still move. */
void case_list_print(const CaseList *list);
