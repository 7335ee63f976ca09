/* The keys that make a solid nonlinear: `deformation`, and a material's `model` and `yield_stress`. */
#pragma once
#include "problem/entry.h"

extern const char *const deformation_choices[], *const model_choices[];

/* The first of them that asks for load steps, or else `loading`, or NULL. */
PetscErrorCode find_nonlinear_key(const Value *root, const Value **key);
/* Once the reader has its law. Refuses what cannot stand with those keys. */
PetscErrorCode read_deformation(ProblemReader *reader);
/* Once the entry has its other properties. */
PetscErrorCode read_nonlinear_law(const ProblemReader *reader, const Entry *inherited, Entry *entry);
