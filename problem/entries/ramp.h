/* In load steps, a load or a fixed value that does not use t grows as t / end. */
#pragma once
#include "problem/entries/loading.h"

/* The text that follows a load's own to make it grow. It is empty without load steps, and for a load that is zero or
 * uses t. `load` is NULL for one that is neither. */
PetscErrorCode find_ramp(const ProblemReader *reader, const Value *load, Phrase *factor);
/* Compiles the value with that factor. It may depend on t only in load steps. */
PetscErrorCode read_ramped(const ProblemReader *reader, const Value *load, Expression *expression);
/* The same for a property of the entry that has been read from `load`. Does nothing if that is NULL. */
PetscErrorCode ramp_property(const ProblemReader *reader, const Value *load, int property, Entry *entry);
