/* Gathers what one run has left in its directory. */
#pragma once
#include "problem/problem.h"

/* A run's share of the report. With none, it has its numbers but neither a view nor plots. */
typedef struct {
  double view_bytes;
  int curve_points;
} RunBudget;

/* *run is a new object. Refuses a directory without a summary and a problem. */
PetscErrorCode gather_run(const char *path, RunBudget budget, json_t **run);
