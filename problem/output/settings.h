/* The section `output`. */
#pragma once
#include "problem/reader.h"

typedef struct {
  const Value *origin; /* its key is the probe's name */
  double point[3];
} Probe;

enum { LONGEST_LINE_NAME = 48 };

typedef struct {
  const Value *origin; /* its key is the line's name */
  double from[3], to[3];
  int point_count;
} OutputLine;

/* Times that differ by less than this share are the same. */
static const double SAME_TIME = 1e-9;

typedef enum { FIELD_NONE, FIELD_FULL, FIELD_COMPACT, FIELD_SURFACE } FieldKind;

typedef struct {
  const Value *directory;
  FieldKind field;
  int field_every; /* in time steps */
  const Value *times_origin;
  int time_count;
  double *times; /* in ascending order */
  int probe_count, line_count;
  Probe *probes;
  OutputLine *lines;
} OutputSettings;

/* It is needed before the rest, because meshes are kept there. `path` is the problem file's. */
PetscErrorCode read_output_directory(Document *document, const char *path, const Value **directory);
PetscErrorCode read_field_kind(const Value *output, bool has_simplices, FieldKind *kind);
PetscErrorCode read_output(const ProblemReader *reader, bool has_simplices, OutputSettings *output);

/* The first of the output's times that is later than this one, or infinity. */
double next_output_time(const OutputSettings *output, double time);

/* Whether NAME.csv is a plain file's name, and none that a run needs for something else. */
bool is_valid_line_name(const char *name);
