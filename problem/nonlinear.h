/* What follows from a problem's data if some depend on the solution. */
#pragma once
#include "problem/problem.h"

/* Sets is_nonlinear and data_range, and gives T its typical value. It is the last step that changes the entries. */
void note_nonlinear_terms(Problem *problem);
