/* A study's state as a checkpoint keeps it: fields on a mesh, and a little JSON. A study knows nothing of the file. */
#pragma once
#include "ghost/vector.h"
#include "partition/mesh.h"
#include "problem/problem.h"
#include <jansson.h>

/* What a study hands over to be saved. */
typedef struct {
  json_t *progress; /* a new object */
  int field_count;
  const GhostedVector *fields; /* on the model's device or on the host */
  /* What each cell's points remember, on the host. The count is 0 if they remember nothing. */
  int history_per_cell;
  const double *history;
} StateToSave;

/* What a study is restored from. Each read is collective: the ranks' stretches together cover all cells once. */
typedef struct SavedState SavedState;
struct SavedState {
  const char *name; /* for messages */
  json_t *progress;
  int64_t cell_count;
  int field_count, values_per_cell, history_per_cell;
  PetscErrorCode (*read_cells)(const SavedState *saved, int64_t first, int32_t count, Cell *cells);
  PetscErrorCode (*read_field)(const SavedState *saved, int field, int64_t first, int32_t count, double *values);
  PetscErrorCode (*read_history)(const SavedState *saved, int64_t first, int32_t count, double *values);
};

/* Collective. Refuses the state as damaged, with that flaw, unless the condition holds on all ranks. */
PetscErrorCode saved_state_require(const SavedState *saved, bool holds, const char *flaw);

/* A field is saved as [cell][component][node]. */
static inline int saved_values_per_cell(const Problem *problem) {
  return problem->components * node_count(problem->mesh.type, problem->degree);
}
