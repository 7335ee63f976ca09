/* The field files of a run: solution.vtu, or in time one for each field and solution.pvd. All of it is collective. */
#pragma once
#include "app/output/directory.h"
#include "model/solution.h"

enum { NO_FIELD = -1 };

typedef struct {
  Directory *directory;
  int last_step; /* of this run's fields, or NO_FIELD */
  bool is_tidy;  /* no file of an earlier run is left, nor of steps that a restart went back on */
} Series;

PetscErrorCode series_add(Series *series, const Solution *solution, int step, double time);
/* Once a steady run has its own field. */
void series_remove(const Directory *directory);
