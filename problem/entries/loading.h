/* The section `loading`. In load steps, t runs from 0 to an end, and the loads that do not use t grow in proportion. */
#pragma once
#include "problem/equation.h"

typedef struct LoadSteps {
  const Value *origin; /* the key that asks for them; NULL without load steps */
  const Value *section;
  int count, checkpoint_every;
  double end;
  bool has_ramp; /* some load grows as t / end */
} LoadSteps;

/* Before the definitions, which may use t. Refuses the sections that cannot stand with load steps. */
PetscErrorCode find_load_steps(const ProblemReader *reader, const Equation *whole, LoadSteps *steps);
PetscErrorCode read_load_steps(const ProblemReader *reader, LoadSteps *steps);
