/* In a flat cell, or in a material that conducts far better in one direction, the nodes couple strongly along lines. A
 * smoother that divides by the diagonal cannot damp an error that is smooth along them. So it solves with B instead, a
 * likeness of the operator that is tridiagonal along each line. All functions are collective. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"

typedef struct Lines Lines;

/* `numbers` has the global number of each owned entry and each ghost of the FP32 layout, or -1 for a constrained one.
 * `grounded` is what the diagonal has at the owned entries besides the regions' part. It may be NULL. */
PetscErrorCode lines_create(const GhostLayout *layout, const Region regions[REGION_COUNT], const PetscInt *numbers,
                            const double *grounded, Lines **created);
/* Accepts NULL. */
PetscErrorCode lines_destroy(Lines *lines);

/* vector = B^-1 vector. Its constrained entries become zero. */
PetscErrorCode lines_solve(Lines *lines, GhostedVector *vector);
/* A random vector in which each mode of B has about the same energy. */
PetscErrorCode lines_randomize(Lines *lines, GhostedVector *vector);

/* Not collective. Whether this rank shares no line with another. */
bool lines_are_local(const Lines *lines);
