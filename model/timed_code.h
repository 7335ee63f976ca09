/* The time t is a constant in an expression's code. The problem's code never changes, so whatever moves through time
 * works on its own copies of the expressions that use t. */
#pragma once
#include "expression/expression.h"
#include <petscsys.h>

/* A zeroed one is empty, at time 0. */
typedef struct {
  double time;
  struct TimedCopy *copies;
} TimedCode;

/* Points each of the expressions that uses t at a copy of its code, which belongs to `code` and is at its time. */
PetscErrorCode timed_code_adopt(TimedCode *code, int count, Expression *expressions);
void timed_code_set(TimedCode *code, double time);
PetscErrorCode timed_code_destroy(TimedCode *code);
