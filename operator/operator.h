/* The matrix-free operator of the materials' equation over some regions: the cells first, then any boundary faces.
 * Rows and columns of constrained DoFs are those of the identity.
 *
 * On an FP32 layout the quadrature has degree + 1 points, and only operator_apply_free_rows takes FP32 vectors. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"
#include "operator/step.h"

typedef struct Operator Operator;

typedef struct {
  Quadrature quadrature;
  bool atomic; /* add in any order on the GPU */
  Structure structure;
  bool no_integrals; /* nor a diagonal, which spares set-up the elements that add nothing to the apply */
  int32_t window;    /* elements that are colored together; 0 chooses */
} OperatorSettings;

/* Borrows the layout, and the regions, which stay placed for as long as coefficients or integrals are asked for.
 * `constrained` has a flag for each owned and ghost entry. */
PetscErrorCode operator_create(const GhostLayout *layout, OperatorSettings settings, int region_count,
                               const Region *regions, const bool *constrained, Operator **created);
PetscErrorCode operator_destroy(Operator *op);

const GhostLayout *operator_layout(const Operator *op);
OperatorSettings operator_settings(const Operator *op);
/* This rank's cells that run as parts of patches or bricks. */
int64_t operator_structured_cells(const Operator *op);
/* What one apply reads on this rank besides the vectors. */
double operator_bytes(const Operator *op);

/* Runs the materials' expressions at the quadrature points, at the operator's place. operator_create calls it. */
PetscErrorCode evaluate_coefficients(Operator *op);
/* After region_update_materials. What was constant or zero must still be so. */
PetscErrorCode operator_update(Operator *op);

/* Frees what only coefficients and integrals need. */
PetscErrorCode operator_finish_setup(Operator *op);

/* dst = A src. Collective. The vectors differ, and the ghosts of both are zero on return. */
PetscErrorCode operator_apply(Operator *op, GhostedVector *src, GhostedVector *dst);
/* The same, but it leaves finite garbage in the constrained rows. */
PetscErrorCode operator_apply_free_rows(Operator *op, GhostedVector *src, GhostedVector *dst);
/* The same in FP32, but the first *done entries take the step instead, and dst keeps its values there. */
PetscErrorCode operator_apply_and_step(Operator *op, GhostedVector *src, GhostedVector *dst, const StepArgs *step,
                                       int32_t *done);
/* The same as if nothing were constrained. */
PetscErrorCode operator_apply_unconstrained(Operator *op, GhostedVector *src, GhostedVector *dst);

PetscErrorCode copy_constrained_values(const Operator *op, const GhostedVector *src, GhostedVector *dst);
PetscErrorCode set_constrained_values(const Operator *op, double value, GhostedVector *dst);

/* dst_i = the integral against basis function i, by `rule`, with no regard to constraints. Collective. */
PetscErrorCode operator_integrate(Operator *op, Rule rule, Integrand integrand, GhostedVector *dst);
/* Collective. */
PetscErrorCode operator_diagonal(Operator *op, GhostedVector *diagonal);
