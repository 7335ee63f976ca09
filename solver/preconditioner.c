#include "solver/preconditioner.h"
#include "ghost/algebra.h"
#include "solver/chebyshev.h"
#include "solver/loops.h"
#include "solver/petsc_vector.h"

/* A polynomial of this degree in the Jacobi-scaled operator damps the eigenvalues down to 1/RANGE of the largest. */
enum { CHEBYSHEV_DEGREE = 5, CHEBYSHEV_RANGE = 50, ESTIMATE_ITERATIONS = 20 };
/* Lanczos approaches the largest eigenvalue from below. */
static const double ESTIMATE_MARGIN = 1.15;

typedef struct {
  Operator *op;
  Multigrid *multigrid; /* or else the rest */
  GhostedVector inverse_diagonal, product, step;
  double largest_eigenvalue;
} Preconditioner;

static PetscErrorCode apply_chebyshev(Preconditioner *chebyshev, const GhostedVector *rhs, GhostedVector *solution) {
  PetscFunctionBeginUser;
  const double upper = chebyshev->largest_eigenvalue;
  for (int k = 0; k < CHEBYSHEV_DEGREE; k++) {
    if (k > 0) PetscCall(operator_apply(chebyshev->op, solution, &chebyshev->product));
    const ChebyshevStep step = chebyshev_step(upper / CHEBYSHEV_RANGE, upper, k);
    const ChebyshevArgs args = {rhs->values,
                                k > 0 ? chebyshev->product.values : NULL,
                                chebyshev->inverse_diagonal.values,
                                chebyshev->step.values,
                                solution->values,
                                step.momentum,
                                step.gain};
    RUN_ENTRY_LOOP(rhs->layout->device, chebyshev_update, rhs->layout->pattern.owned_count, &args);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(PC pc, Vec in, Vec out) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  const GhostLayout *layout = operator_layout(preconditioner->op);
  GhostedVector *rhs = petsc_vector_inside(in, layout), *solution = petsc_vector_inside(out, layout);
  PetscCheck(rhs && solution, layout->comm, PETSC_ERR_SUP, "the preconditioner needs the operator's own vectors");
  if (preconditioner->multigrid) {
    double norm;
    PetscCall(VecNorm(in, NORM_2, &norm)); /* PETSc remembers it from the convergence test */
    PetscCall(multigrid_apply(preconditioner->multigrid, rhs, norm, solution));
    PetscCall(copy_constrained_values(preconditioner->op, rhs, solution));
  } else if (preconditioner->largest_eigenvalue > 0) {
    PetscCall(apply_chebyshev(preconditioner, rhs, solution));
  } else {
    PetscCall(vector_multiply(&preconditioner->inverse_diagonal, rhs, solution));
  }
  PetscCall(petsc_vector_changed(out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view_levels(PC pc, PetscViewer viewer) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscBool is_text;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (is_text) PetscCall(multigrid_view(preconditioner->multigrid, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(PC pc) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  PetscCall(multigrid_destroy(preconditioner->multigrid));
  PetscCall(vector_destroy(&preconditioner->inverse_diagonal));
  PetscCall(vector_destroy(&preconditioner->product));
  PetscCall(vector_destroy(&preconditioner->step));
  PetscCall(PetscFree(preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By a few CG iterations with `pc`, which is still Jacobi. The right-hand side is in the range of the operator, so
 * that it may be singular, and scaled so that no material drowns out another. */
static PetscErrorCode estimate_largest_eigenvalue(PC pc, Mat matrix, Preconditioner *preconditioner, double *largest) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = preconditioner->inverse_diagonal.layout;
  Vec solution, rhs;
  PetscCall(MatCreateVecs(matrix, &solution, &rhs));
  GhostedVector *seed = petsc_vector_inside(solution, layout), *scale = &preconditioner->step;
  PetscCall(vector_randomize(seed, 1));
  PetscCall(vector_square_roots(&preconditioner->inverse_diagonal, scale));
  PetscCall(vector_multiply(scale, seed, seed));
  PetscCall(petsc_vector_changed(solution));
  PetscCall(MatMult(matrix, solution, rhs));

  KSP lanczos;
  double smallest;
  PetscCall(KSPCreate(layout->comm, &lanczos));
  PetscCall(KSPSetOptionsPrefix(lanczos, "chebyshev_estimate_"));
  PetscCall(KSPSetPC(lanczos, pc));
  PetscCall(KSPSetType(lanczos, KSPCG));
  PetscCall(KSPSetNormType(lanczos, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(lanczos, 1e-7, 0, PETSC_DEFAULT, ESTIMATE_ITERATIONS));
  PetscCall(KSPSetComputeSingularValues(lanczos, PETSC_TRUE));
  PetscCall(KSPSolve(lanczos, rhs, solution));
  PetscCall(KSPComputeExtremeSingularValues(lanczos, largest, &smallest));
  PetscCall(KSPDestroy(&lanczos));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&rhs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_install(PC pc, PreconditionerType type, Mat matrix, const Discretization *fine,
                                      Operator *op, const GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  if (type == PRECONDITIONER_NONE) PetscFunctionReturn(PCSetType(pc, PCNONE));
  Preconditioner *preconditioner;
  PetscCall(PetscNew(&preconditioner));
  preconditioner->op = op;
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, preconditioner));
  PetscCall(PCShellSetApply(pc, apply));
  PetscCall(PCShellSetApplyTranspose(pc, apply));
  PetscCall(PCShellSetDestroy(pc, destroy));
  if (type == PRECONDITIONER_MULTIGRID) PetscCall(multigrid_create(fine, op, diagonal, &preconditioner->multigrid));
  PetscCall(PCShellSetName(pc, preconditioner->multigrid       ? "multigrid"
                               : type == PRECONDITIONER_JACOBI ? "Jacobi"
                                                               : "Chebyshev"));
  if (preconditioner->multigrid) PetscFunctionReturn(PCShellSetView(pc, view_levels));

  PetscCall(vector_create(diagonal->layout, &preconditioner->inverse_diagonal));
  PetscCall(vector_copy(diagonal, &preconditioner->inverse_diagonal));
  PetscCall(vector_take_magnitudes(&preconditioner->inverse_diagonal));
  PetscCall(vector_invert(&preconditioner->inverse_diagonal));
  if (type == PRECONDITIONER_JACOBI) PetscFunctionReturn(PETSC_SUCCESS);

  double largest;
  PetscCall(vector_create(diagonal->layout, &preconditioner->product));
  PetscCall(vector_create(diagonal->layout, &preconditioner->step));
  PetscCall(estimate_largest_eigenvalue(pc, matrix, preconditioner, &largest));
  /* The scaled operator has ones on its diagonal, so its largest eigenvalue is no less. */
  preconditioner->largest_eigenvalue = ESTIMATE_MARGIN * fmax(largest, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}
