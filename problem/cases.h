/* The sections `cases` and `sweep`, which make many problems of one file. */
#pragma once
#include "problem/problem.h"

enum { MAX_SWEPT_KEYS = 8, MAX_CASES = 1000 };

/* One combination of an entry of `cases` with a value for each swept key. */
typedef struct {
  const Value *entry; /* NULL without `cases` */
  const Value *values[MAX_SWEPT_KEYS];
  char folder[200];
} Case;

/* It lives in the document of its base. */
typedef struct {
  const Problem *base; /* only its document is loaded */
  const Value *directory;
  int swept_count;
  const char *swept_paths[MAX_SWEPT_KEYS];
  const Value *swept_lists[MAX_SWEPT_KEYS];
  int count; /* 0 if the file is a single problem */
  Case *list;
} Cases;

/* All of it is collective. This refuses what is wrong with the keys of any case. Their values are read later. */
PetscErrorCode read_cases(const Equations *equations, Problem *base, Overrides overrides, Cases *cases);
/* Like problem_load_document. The problem writes into the case's folder. It must be destroyed, also after an error. */
PetscErrorCode load_case_document(const Equations *equations, const Cases *cases, int index, Problem *problem);

/* A new object that maps the swept keys to the case's values. */
json_t *describe_swept_values(const Cases *cases, int index);
