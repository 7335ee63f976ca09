/* What the writer and the reader of checkpoints share. Private to app/checkpoint/. */
#pragma once
#include "app/checkpoint/checkpoint.h"
#include <hdf5.h>

#ifndef H5_HAVE_PARALLEL
#error "Tessera needs an HDF5 that was built with MPI"
#endif

typedef enum { VERSION_SET, PROBLEM_SET, STATE_SET, CHECKSUM_SET, CELL_SET, VALUE_SET, HISTORY_SET, SET_COUNT } Dataset;
static const char *const dataset_names[SET_COUNT] = {"version", "problem", "state", "checksums",
                                                     "cells",   "values",  "points"};

/* That of the points' history follows those of the fields. */
enum { TEXT_CHECKSUM, CELL_CHECKSUM, FIRST_FIELD_CHECKSUM };
enum { CELL_COLUMNS = 6 };

/* A stretch of the rows of `cells` or `points`, or of one field of `values`. */
typedef struct {
  int field;
  int64_t first;
  int32_t count;
  int width;
  void *data;
} Rows;

/* For all ranks together. The caller closes it. */
hid_t parallel_access(void);
/* Each rank on its own. */
bool move_rows(hid_t file, Dataset set, Rows rows, bool writes);
/* Collective. The sum over all ranks. */
uint64_t checksum_of_rows(Dataset set, Rows rows);
uint64_t checksum_of_texts(const char *problem, const char *state);
