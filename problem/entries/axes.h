/* The key `axes` of a material. */
#pragma once
#include "problem/entry.h"

/* The texts of the first two axes. What a 2D problem lacks is "0". */
typedef struct {
  const Value *origin; /* NULL if the material has no axes; they are then x and y */
  const char *texts[2][3];
} AxesTexts;

PetscErrorCode read_axes(const ProblemReader *reader, const Entry *inherited, const Entry *entry, AxesTexts *axes);
