/* The sections `modes` and `buckling`. A problem has at most one of them. */
#pragma once
#include "problem/reader.h"

/* Those that are reported, and those that are found for them, with the ones below `above`. */
enum { MOST_MODES = 100, MOST_SEARCHED_MODES = 400 };

typedef struct {
  const Value *origin; /* NULL without either */
  bool is_buckling, has_prestress;
  int count;
  double above;
} ModeSettings;

/* Refuses the keys that cannot stand with them. */
PetscErrorCode read_modes(const ProblemReader *reader, bool is_nonlinear, ModeSettings *modes);
