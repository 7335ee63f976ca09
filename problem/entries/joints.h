/* The section `joints`. */
#pragma once
#include "problem/reader.h"

typedef struct {
  const char *name;
  const Value *origin, *sides[2]; /* the default has no sides */
  double conductance;             /* infinite for a bond */
  double gap;                     /* NaN if it follows the cells' size */
  double pivot[3];                /* the point that its moment is taken about */
} JointEntry;

/* In the order of their names. */
typedef struct {
  int count;
  JointEntry *entries;
} JointEntries;

PetscErrorCode read_joints(const ProblemReader *reader, JointEntries *joints);
