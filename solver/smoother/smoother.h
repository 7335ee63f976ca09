/* A smoother: a cheap iteration for A x = b that damps the oscillating parts of the error. Multigrid levels and
 * preconditioners use every kind through this interface. All functions are collective. */
#pragma once
#include "solver/lines/lines.h"
#include "solver/smoother/system_matrix.h"

typedef enum { START_FROM_ZERO, START_FROM_SOLUTION } SmootherStart;

typedef struct Smoother Smoother;

typedef struct {
  /* Adapts the smoother to the present coefficients of its matrix. `diagonal` is the matrix's, in FP64, and is freed.
   * The solution stays zero in the rows whose diagonal entry is zero. */
  PetscErrorCode (*update)(Smoother *smoother, GhostedVector *diagonal);
  /* Moves `solution` toward A^-1 rhs. To avoid a copy, it may trade the solution's array for one of its own. One call
   * from zero and one from the solution must give the first array back, since a recorded cycle keeps its address. */
  PetscErrorCode (*apply)(Smoother *smoother, const GhostedVector *rhs, SmootherStart start, GhostedVector *solution);
  /* Writes a short phrase for -ksp_view. */
  void (*describe)(const Smoother *smoother, char *text, size_t capacity);
  PetscErrorCode (*destroy)(Smoother *smoother);
} SmootherMethods;

/* Each kind of smoother has this as the first member of its own struct. */
struct Smoother {
  const SmootherMethods *methods;
  double largest_eigenvalue; /* of D^-1 A, or a little more; D is the diagonal, if there are no lines */
  bool sends_messages;       /* beyond those of the matrix */
};

/* What a smoother knows of the cells, beyond the matrix. Zero stands for well-shaped ones. */
typedef struct {
  Lines *lines;   /* may be NULL */
  double stretch; /* as in Proportions */
} CellHints;

/* Creates a smoother of one kind, ready to apply. It frees `diagonal`, as an update does, and keeps the lines. It
 * borrows the matrix and `work`, a vector of the matrix's layout that the caller may use between calls. */
typedef PetscErrorCode SmootherSetUp(SystemMatrix matrix, GhostedVector *diagonal, CellHints hints, GhostedVector *work,
                                     Smoother **created);

static inline PetscErrorCode smoother_update(Smoother *smoother, GhostedVector *diagonal) {
  return smoother->methods->update(smoother, diagonal);
}

static inline PetscErrorCode smoother_apply(Smoother *smoother, const GhostedVector *rhs, SmootherStart start,
                                            GhostedVector *solution) {
  return smoother->methods->apply(smoother, rhs, start, solution);
}

static inline void smoother_describe(const Smoother *smoother, char *text, size_t capacity) {
  smoother->methods->describe(smoother, text, capacity);
}

/* Accepts NULL. */
static inline PetscErrorCode smoother_destroy(Smoother *smoother) {
  return smoother ? smoother->methods->destroy(smoother) : PETSC_SUCCESS;
}
