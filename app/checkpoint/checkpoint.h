/* checkpoint.h5, as docs/checkpoints.md describes it. All of it is collective. */
#pragma once
#include "app/output/directory.h"
#include "partition/mesh.h"

enum { CHECKPOINT_VERSION = 1 };

/* Fills in this rank's [cell][value] of one field. */
typedef PetscErrorCode FieldSource(void *context, int field, double *values);

typedef struct {
  const char *problem; /* these two on the first rank */
  const json_t *state;
  const Mesh *mesh;
  int field_count, width; /* the values of a cell */
  FieldSource *source;
  void *context;
} CheckpointContents;

/* Replaces the last checkpoint once the new one is whole on disk. */
PetscErrorCode checkpoint_write(Directory *directory, const CheckpointContents *contents);

enum { MAX_CHECKPOINT_FIELDS = 3 };

/* A file that is open for reading. Each read refuses what is damaged. */
typedef struct {
  Path path;
  int64_t file; /* HDF5's; 0 if there is no checkpoint */
  char *problem;
  json_t *state;
  int64_t cell_count;
  int field_count, width;
  uint64_t checksums[2 + MAX_CHECKPOINT_FIELDS];
} Checkpoint;

PetscErrorCode checkpoint_open(const Directory *directory, Checkpoint *checkpoint);
/* The ranks read stretches that cover all cells once. */
PetscErrorCode checkpoint_read_cells(const Checkpoint *checkpoint, int64_t first, int32_t count, Cell *cells);
PetscErrorCode checkpoint_read_field(const Checkpoint *checkpoint, int field, int64_t first, int32_t count,
                                     double *values);
/* Refuses the checkpoint as damaged unless that holds on all ranks. */
PetscErrorCode checkpoint_require(const Checkpoint *checkpoint, bool holds, const char *flaw);
PetscErrorCode checkpoint_close(Checkpoint *checkpoint);
