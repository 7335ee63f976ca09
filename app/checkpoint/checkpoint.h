/* checkpoint.h5, as docs/checkpoints.md describes it. All of it is collective. */
#pragma once
#include "app/output/directory.h"
#include "study/saved_state.h"

/* Version 2 adds simplices, and the order of a file's cells. Version 3 adds the history of the points. A checkpoint is
 * written in the lowest version that holds it. */
enum {
  FIRST_CHECKPOINT_VERSION = 1,
  VERSION_WITH_SIMPLICES,
  VERSION_WITH_HISTORY,
  CHECKPOINT_VERSION = VERSION_WITH_HISTORY
};

/* Fills in this rank's [cell][value] of one field. */
typedef PetscErrorCode FieldSource(void *context, int field, double *values);

typedef struct {
  const char *problem; /* these two on the first rank */
  const json_t *state;
  const Mesh *mesh;
  int field_count, width; /* the values of a cell */
  FieldSource *source;
  void *context;
  int history_width;
  const double *history;
} CheckpointContents;

/* Replaces the last checkpoint once the new one is whole on disk. */
PetscErrorCode checkpoint_write(Directory *directory, const CheckpointContents *contents);

enum { MAX_CHECKPOINT_FIELDS = 3 };

/* A file that is open for reading. Each read refuses what is damaged. It must stay where it is. */
typedef struct {
  SavedState saved; /* first, so that its functions can get at the rest */
  Path path;
  int64_t file; /* HDF5's; 0 if there is no checkpoint */
  char *problem;
  json_t *state;
  uint64_t checksums[3 + MAX_CHECKPOINT_FIELDS];
} Checkpoint;

PetscErrorCode checkpoint_open(const Directory *directory, Checkpoint *checkpoint);
PetscErrorCode checkpoint_close(Checkpoint *checkpoint);
