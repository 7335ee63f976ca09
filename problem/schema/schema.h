/* All keys of the problem file: those of every problem, joined with those of each equation. */
#pragma once
#include "problem/equation.h"

enum { MAX_KEYS = 40 };

/* It points into itself, so it must stay where it is. */
typedef struct {
  Key root;
  Key problem_keys[MAX_KEYS], material_keys[MAX_KEYS], boundary_keys[MAX_KEYS];
  const char *equation_names[MAX_EQUATIONS + 1];
} Schema;

void schema_create(const Equations *equations, Schema *schema);
