/* The matrix-free operator of the materials' equation over some regions: the cells first, then any boundary faces.
 * The rows and columns of constrained DoFs are those of the identity.
 *
 * On an FP32 layout the quadrature has degree + 1 points, and only operator_apply_free_rows and
 * operator_apply_and_step take FP32 vectors. */
#pragma once
#include "ghost/vector.h"
#include "operator/joints/coupling.h"
#include "operator/region.h"
#include "operator/settings.h"
#include "operator/step.h"
#include "operator/structured/patches.h"
#include "operator/supports/loops.h"

typedef struct Operator Operator;

/* The operator borrows the layout and the regions. The regions must stay uploaded for as long as coefficients or
 * integrals are asked for. `constrained` has a flag for each owned and ghost entry. */
PetscErrorCode operator_create(const GhostLayout *layout, OperatorSettings settings, int region_count,
                               const Region *regions, const bool *constrained, Operator **created);
PetscErrorCode operator_destroy(Operator *op);

const GhostLayout *operator_layout(const Operator *op);
OperatorSettings operator_settings(const Operator *op);
/* The joints' part of it, or NULL. */
Coupling *operator_coupling(const Operator *op);
/* The number of this rank's cells that run as parts of patches or bricks. */
int64_t operator_structured_cells(const Operator *op);
/* The bytes that one apply reads on this rank, apart from the vectors. */
double operator_bytes(const Operator *op);

/* Evaluates the materials' expressions at the quadrature points, on the operator's device. operator_create calls it. */
PetscErrorCode evaluate_coefficients(Operator *op);
/* Takes up new coefficients after region_update_materials. A property that was constant or zero must still be so. */
PetscErrorCode operator_update(Operator *op);

/* Nonlinear materials have no coefficients until this takes them from the regions' states. The operator times the
 * state, less INTEGRAND_LOAD, is then the residual of the equation. With the drift, the operator is that residual's
 * derivative, and no longer symmetric. */
PetscErrorCode operator_linearize(Operator *op);
void operator_include_drift(Operator *op, bool includes);

/* Frees the arrays that only coefficients and integrals need. Neither can be computed afterward. */
PetscErrorCode operator_finish_setup(Operator *op);

/* dst = A src. Collective. The vectors differ, and the ghosts of both are zero on return. */
PetscErrorCode operator_apply(Operator *op, GhostedVector *src, GhostedVector *dst);
/* Like operator_apply, but the constrained rows of dst get arbitrary finite values. */
PetscErrorCode operator_apply_free_rows(Operator *op, GhostedVector *src, GhostedVector *dst);
/* Like operator_apply_free_rows in FP32, but it fuses a smoother's step where it can. The step is applied to the
 * first *done entries, and dst is not written there. The caller applies it to the rest. */
PetscErrorCode operator_apply_and_step(Operator *op, GhostedVector *src, GhostedVector *dst, const StepArgs *step,
                                       int32_t *done);
/* Like operator_apply, as if no DoF were constrained. */
PetscErrorCode operator_apply_unconstrained(Operator *op, GhostedVector *src, GhostedVector *dst);

/* The springs' part of operator_apply_unconstrained. */
PetscErrorCode operator_apply_springs(Operator *op, GhostedVector *src, GhostedVector *dst);

/* Constrains these owned nodes of an FP64 operator along their directions. operator_apply then takes only vectors that
 * are zero along those. The next two functions treat them as constrained DoFs, but a value other than 0 is not set. */
PetscErrorCode operator_set_sliding_nodes(Operator *op, int components, int32_t count, const SlidingNode *list);
PetscErrorCode copy_constrained_values(const Operator *op, const GhostedVector *src, GhostedVector *dst);
PetscErrorCode set_constrained_values(const Operator *op, double value, GhostedVector *dst);

/* Collective. Entry i of dst becomes the integral against basis function i, computed by `rule`. Constraints are
 * ignored. */
PetscErrorCode operator_integrate(Operator *op, Rule rule, Integrand integrand, GhostedVector *dst);
/* The same over one of the operator's regions, or over all if that is NULL. */
PetscErrorCode operator_integrate_region(Operator *op, const Region *region, Rule rule, Integrand integrand,
                                         GhostedVector *dst);
/* Collective. */
PetscErrorCode operator_diagonal(Operator *op, GhostedVector *diagonal);
