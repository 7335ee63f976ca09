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

/* Whether a steady solve comes first, for the stress of its loads. */
static inline bool modes_use_loads(const ModeSettings *modes) { return modes->is_buckling || modes->has_prestress; }
/* Whether the run finds modes, and solves for nothing else. */
static inline bool finds_only_modes(const ModeSettings *modes) { return modes->origin && !modes_use_loads(modes); }
/* How many the search starts with. `above` is mostly there to leave out a solid's six free motions. */
static inline int first_search_count(const ModeSettings *modes) { return modes->count + (modes->above > 0 ? 6 : 0); }

/* Refuses the keys that cannot stand with them. */
PetscErrorCode read_modes(const ProblemReader *reader, bool is_nonlinear, ModeSettings *modes);
