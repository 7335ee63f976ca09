/* The schema has the keys of all equations. */
#pragma once
#include "problem/equation.h"

/* Refuses a key that belongs only to other equations than this one. */
PetscErrorCode refuse_foreign_keys(const Value *root, const Equations *equations, const Equation *equation);
