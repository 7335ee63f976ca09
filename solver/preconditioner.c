#include "solver/preconditioner.h"
#include "ghost/algebra.h"
#include "solver/petsc_vector.h"
#include "solver/shell_matrix.h"
#include "solver/smoother/chebyshev.h"

/* The Chebyshev preconditioner damps the eigenvalues from the largest down to 1 / CHEBYSHEV_RANGE of it. */
enum { CHEBYSHEV_DEGREE = 5, CHEBYSHEV_RANGE = 50, ESTIMATE_ITERATIONS = 20 };
/* The estimate approaches the largest eigenvalue from below. */
static const double ESTIMATE_MARGIN = 1.15;

const char *const preconditioner_names[] = {"auto", "multigrid", "direct", "chebyshev", "jacobi", "none", NULL};

/* It is multigrid or the direct solver if it has that, or else Chebyshev if it has a smoother, or else Jacobi. */
typedef struct {
  Operator *op;    /* whose constraints its results meet */
  bool is_similar; /* it was built on another */
  DirectSolver *direct;
  Multigrid *multigrid;
  Smoother *smoother;
  GhostedVector work;             /* the smoother's */
  GhostedVector inverse_diagonal; /* Jacobi's */
  const GhostedVector *scaling;
} Preconditioner;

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

  } else if (preconditioner->direct) {
    PetscCall(direct_solve(preconditioner->direct, rhs, solution));

  } else if (preconditioner->smoother) {
    PetscCall(smoother_apply(preconditioner->smoother, rhs, START_FROM_ZERO, solution));
  } else {
    PetscCall(vector_multiply(&preconditioner->inverse_diagonal, rhs, solution));
  }
  if (preconditioner->multigrid || preconditioner->direct || preconditioner->is_similar)
    PetscCall(copy_constrained_values(preconditioner->op, rhs, solution));
  if (preconditioner->scaling) PetscCall(vector_multiply(preconditioner->scaling, solution, solution));
  PetscCall(petsc_vector_changed(out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view_levels(PC pc, PetscViewer viewer) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscBool is_text;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (is_text && preconditioner->multigrid) PetscCall(multigrid_view(preconditioner->multigrid, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode free_parts(Preconditioner *preconditioner) {
  PetscFunctionBeginUser;
  PetscCall(multigrid_destroy(preconditioner->multigrid));
  PetscCall(direct_destroy(preconditioner->direct));
  PetscCall(smoother_destroy(preconditioner->smoother));
  PetscCall(vector_destroy(&preconditioner->work));
  PetscCall(vector_destroy(&preconditioner->inverse_diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(PC pc) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  PetscCall(free_parts(preconditioner));
  PetscCall(PetscFree(preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_adopt(PC pc, DirectSolver *direct) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  PetscCall(free_parts(preconditioner));
  *preconditioner = (Preconditioner){.op = preconditioner->op, .direct = direct, .scaling = preconditioner->scaling};
  PetscCall(PCShellSetName(pc, "direct"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_set_constraints(PC pc, Operator *op) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  if (preconditioner) preconditioner->op = op, preconditioner->is_similar = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_set_scaling(PC pc, const GhostedVector *scaling) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  if (preconditioner) preconditioner->scaling = scaling;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_get_type(PC pc, PreconditionerType *type) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(PCShellGetContext(pc, &preconditioner));
  *type = !preconditioner             ? PRECONDITIONER_NONE
          : preconditioner->multigrid ? PRECONDITIONER_MULTIGRID
          : preconditioner->direct    ? PRECONDITIONER_DIRECT
          : preconditioner->smoother  ? PRECONDITIONER_CHEBYSHEV
                                      : PRECONDITIONER_JACOBI;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode install_direct(PC pc, const Discretization *fine, const Operator *op) {
  PetscFunctionBeginUser;
  DirectCost limit = {INFINITY, 0}, cost;
  DirectSolver *direct;
  PetscCall(direct_memory_limit(fine->mesh->comm, &limit.bytes));
  PetscCall(direct_create_finest(fine, operator_settings(op).quadrature, limit, &cost, &direct));
  PetscCheck(direct, fine->mesh->comm, PETSC_ERR_USER_INPUT,
             "solver.preconditioner: direct needs at least %.3g GB on the first rank's node, which can spare %.3g GB; "
             "use auto or multigrid",
             cost.bytes / 1e9, limit.bytes / 1e9);
  PetscCall(preconditioner_adopt(pc, direct));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes `pc` apply `preconditioner`, which it borrows. */
static PetscErrorCode make_shell(PC pc, Preconditioner *preconditioner) {
  PetscFunctionBeginUser;
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, preconditioner));
  PetscCall(PCShellSetApply(pc, apply));
  PetscCall(PCShellSetApplyTranspose(pc, apply));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs a few iterations of CG with Jacobi, which yield Lanczos's estimate. The right-hand side is a product A x, so
 * that A may be singular. x is random and scaled by D^-1/2, so that a stiff material does not hide a soft one. */
static PetscErrorCode estimate_largest_eigenvalue(Operator *op, const GhostedVector *inverse_diagonal,
                                                  GhostedVector *scale, double *largest) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = inverse_diagonal->layout;
  Mat matrix;
  Vec solution, rhs;
  PetscCall(shell_matrix_create(op, NULL, &matrix));
  PetscCall(MatCreateVecs(matrix, &solution, &rhs));
  GhostedVector *seed = petsc_vector_inside(solution, layout);
  PetscCall(vector_randomize(seed, 1));
  PetscCall(vector_square_roots(inverse_diagonal, scale));
  PetscCall(vector_multiply(scale, seed, seed));
  PetscCall(petsc_vector_changed(solution));
  PetscCall(MatMult(matrix, solution, rhs));

  KSP lanczos;
  PC pc;
  Preconditioner jacobi = {.op = op, .inverse_diagonal = *inverse_diagonal};
  double smallest;
  PetscCall(KSPCreate(layout->comm, &lanczos));
  PetscCall(KSPSetOptionsPrefix(lanczos, "chebyshev_estimate_"));
  PetscCall(KSPSetOperators(lanczos, matrix, matrix));
  PetscCall(KSPGetPC(lanczos, &pc));
  PetscCall(make_shell(pc, &jacobi));
  PetscCall(KSPSetType(lanczos, KSPCG));
  PetscCall(KSPSetNormType(lanczos, KSP_NORM_NATURAL));
  PetscCall(KSPSetTolerances(lanczos, 1e-7, 0, PETSC_DEFAULT, ESTIMATE_ITERATIONS));
  PetscCall(KSPSetComputeSingularValues(lanczos, PETSC_TRUE));
  PetscCall(KSPSolve(lanczos, rhs, solution));
  PetscCall(KSPComputeExtremeSingularValues(lanczos, largest, &smallest));
  PetscCall(KSPDestroy(&lanczos));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&rhs));
  PetscCall(MatDestroy(&matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode tune_chebyshev(const Recurrence *recurrence, double stretch, ChebyshevPolynomial *polynomial) {
  PetscFunctionBeginUser;
  (void)stretch;
  double largest = 0;
  PetscCall(
      estimate_largest_eigenvalue(recurrence->matrix.op, recurrence->inverse_diagonal, recurrence->previous, &largest));
  /* D^-1 A has ones on its diagonal, so its largest eigenvalue is at least 1. */
  const double upper = ESTIMATE_MARGIN * fmax(largest, 1);
  *polynomial = (ChebyshevPolynomial){CHEBYSHEV_DEGREE, upper / CHEBYSHEV_RANGE, upper};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode install_empty(PC pc, Operator *op, Preconditioner **created) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(created));
  (*created)->op = op;
  PetscCall(make_shell(pc, *created));
  PetscCall(PCShellSetDestroy(pc, destroy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_install_factor(PC pc, Operator *op, DirectSolver *direct) {
  PetscFunctionBeginUser;
  Preconditioner *preconditioner;
  PetscCall(install_empty(pc, op, &preconditioner));
  PetscCall(preconditioner_adopt(pc, direct));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode preconditioner_install(PC pc, PreconditionerType type, const Discretization *fine, Operator *op,
                                      const GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  if (type == PRECONDITIONER_NONE) PetscFunctionReturn(PCSetType(pc, PCNONE));
  Preconditioner *preconditioner;
  PetscCall(install_empty(pc, op, &preconditioner));
  if (type == PRECONDITIONER_DIRECT) PetscFunctionReturn(install_direct(pc, fine, op));
  if (starts_as_multigrid(type)) PetscCall(multigrid_create(fine, op, diagonal, &preconditioner->multigrid));
  PetscCall(PCShellSetName(pc, preconditioner->multigrid       ? "multigrid"
                               : type == PRECONDITIONER_JACOBI ? "Jacobi"
                                                               : "Chebyshev"));
  if (preconditioner->multigrid) PetscFunctionReturn(PCShellSetView(pc, view_levels));

  /* The magnitudes keep the preconditioner positive definite where the operator is not. */
  GhostedVector magnitudes;
  PetscCall(vector_create(diagonal->layout, &magnitudes));
  PetscCall(vector_copy(diagonal, &magnitudes));
  PetscCall(vector_take_magnitudes(&magnitudes));
  if (type == PRECONDITIONER_JACOBI) {
    preconditioner->inverse_diagonal = magnitudes;
    PetscFunctionReturn(vector_invert(&preconditioner->inverse_diagonal));
  }
  PetscCall(vector_create(diagonal->layout, &preconditioner->work));
  PetscCall(chebyshev_set_up((SystemMatrix){.op = op}, &magnitudes, (CellHints){0}, &preconditioner->work,
                             tune_chebyshev, &preconditioner->smoother));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PreconditionerBytes preconditioner_estimate_bytes(PreconditionerType type, const DiscretizationSize *size, int ranks) {
  if (starts_as_multigrid(type)) return multigrid_estimate_bytes(*size, ranks);
  /* The factor's size is known only once the matrix is ordered. */
  if (type == PRECONDITIONER_DIRECT)
    return (PreconditionerBytes){
        .setup_on_host = direct_assembly_cost(size->type, size->degree, size->components, size->cells).bytes};
  const int vectors = type == PRECONDITIONER_CHEBYSHEV ? CHEBYSHEV_VECTORS + 1 : type == PRECONDITIONER_JACOBI;
  return (PreconditionerBytes){.lasting = size->dofs * vectors * sizeof(double)};
}
