/* The sections `materials` and `boundaries`. */
#pragma once
#include "problem/equation.h"

/* `equation` is the problem's own. The keys of the other `equations` are refused by name. */
PetscErrorCode read_materials(const ProblemReader *reader, const Equation *equation, Entries *materials);
PetscErrorCode read_boundaries(const ProblemReader *reader, const Equation *equation, Entries *boundaries);
