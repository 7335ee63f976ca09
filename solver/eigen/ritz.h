/* The small dense eigenproblem of one step of LOBPCG. All matrices go column by column. */
#pragma once
#include <petscsys.h>
#include <stdbool.h>

typedef struct {
  int size;              /* of the basis */
  double *a, *b;         /* both operators in that basis, which may be nearly dependent */
  int kept;              /* the basis starts with so many earlier Ritz vectors */
  const bool *is_active; /* [kept]: the pair needs a direction */
} RitzProblem;

/* Gives at most `most` pairs, lowest first. `weights` gets their vectors, and after them the directions in which the
 * active ones have moved. All those are orthonormal under b. Collective: every rank gets the first one's bits. */
PetscErrorCode solve_ritz(MPI_Comm comm, RitzProblem problem, int most, double *values, double *weights, int *pairs,
                          int *directions);
