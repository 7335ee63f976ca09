/* What the user is told while a linear solve is slow: why, and what to try. */
#pragma once
#include "model/model.h"
#include "solver/linear_solver.h"

/* Each note is printed once. It starts as zero, but for the model. */
typedef struct {
  const Model *model;
  bool has_noted_stall, has_noted_direct;
} SolveNotes;

/* A SolveMonitor, whose context is a SolveNotes. */
SolveMonitor print_solve_notes;
