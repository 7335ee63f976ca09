/* What reading `materials` and `boundaries` needs of an equation, and what it offers in return. */
#pragma once
#include "problem/problem.h"
#include "problem/values.h"

typedef struct {
  const char *name;
  const char *const *keys; /* that only this equation has; ends with NULL */
  /* For the material that has nothing to inherit. May be NULL. */
  PetscErrorCode (*fill_defaults)(Problem *problem, Value *material);
  /* Over what the entry has inherited. */
  PetscErrorCode (*read_material)(const Problem *problem, Entry *entry);
  PetscErrorCode (*read_boundary)(const Problem *problem, Entry *entry);
} EntryReader;

extern const EntryReader diffusion_reader, elasticity_reader;

PetscErrorCode refuse_together(const Value *entry, const char *first, const char *second);
/* Does nothing without a value. */
PetscErrorCode read_property(Compiler *compiler, const Value *value, int property, Entry *entry);
/* The source: a density under one key or a total under the other, which may be NULL. In elasticity both are lists. */
PetscErrorCode read_load(const Problem *problem, const char *density_key, const char *total_key, Entry *entry);
