/* Solves the cases of a problem one after the other. Each takes over what it can from the one before it. */
#pragma once
#include "app/arguments.h"
#include "problem/cases.h"

/* Collective. A case that fails for a fault of its own does not stop the others. */
PetscErrorCode run_cases(const Cases *cases, const Arguments *arguments, ExitStatus *status);
