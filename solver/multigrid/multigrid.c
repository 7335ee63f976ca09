#include "solver/multigrid/multigrid.h"
#include "ghost/algebra.h"
#include "solver/multigrid/hierarchy.h"
#include "solver/smoother/chebyshev.h"

/* The limit on the ratio of the diagonal's largest entry to its smallest. Beyond it, products in the cycle could leave
 * FP32's range. */
static const double WIDEST_RANGE = 1e30;

/* Scaling by a power of two causes no rounding error. */
static double power_of_two_near(double value) { return ldexp(1, ilogb(value)); }

/* Finds the factor that brings the geometric mean of the diagonal's extremes near 1. It is 0 if their ratio is too
 * large. */
static PetscErrorCode find_scale(GhostedVector *diagonal, double *scale) {
  PetscFunctionBeginUser;
  double largest, inverse_of_smallest;
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, diagonal, NULL, &largest));
  PetscCall(vector_invert(diagonal));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, diagonal, NULL, &inverse_of_smallest));
  PetscCall(vector_invert(diagonal));
  const bool fits = largest > 0 && largest * inverse_of_smallest <= WIDEST_RANGE;
  *scale = fits ? power_of_two_near(sqrt(inverse_of_smallest) / sqrt(largest)) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode cycle(Multigrid *multigrid, int depth) {
  PetscFunctionBeginUser;
  if (multigrid->graph && depth == multigrid->first_in_graph) PetscFunctionReturn(gpu_replay(multigrid->graph));
  if (depth == multigrid->level_count - 1) PetscFunctionReturn(solve_last_level(multigrid));
  Level *level = &multigrid->levels[depth], *coarse = level + 1;
  PetscCall(level_presmooth(level));
  PetscCall(level_restrict_residual(level, coarse));
  PetscCall(cycle(multigrid, depth + 1));
  PetscCall(level_add_correction(level, coarse));
  PetscCall(level_postsmooth(level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Records the coarse part of the cycle that needs no messages as a GPU graph, which saves most of its launch costs.
 *
 * A cell kernel marks finished batches with the number of its launch, and a replay repeats the recorded numbers. That
 * is safe because each operator runs more than once in a cycle, so the marks never equal the number of its next
 * launch. */
static PetscErrorCode record_local_levels(Multigrid *multigrid) {
  PetscFunctionBeginUser;
  if (multigrid->on_host || multigrid->direct || !has_no_neighbors(&multigrid->inverse.columns.layout))
    PetscFunctionReturn(PETSC_SUCCESS);
  int first = multigrid->level_count;
  while (first > 0 && level_is_local(&multigrid->levels[first - 1])) first--;
  if (first == multigrid->level_count || multigrid->levels[first].layout.pattern.owned_count == 0)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(gpu_record_begin());
  PetscCall(cycle(multigrid, first));
  PetscCall(gpu_record_end(&multigrid->graph));
  multigrid->first_in_graph = first;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode multigrid_create(const Discretization *fine, const Operator *op, const GhostedVector *diagonal,
                                Multigrid **created) {
  PetscFunctionBeginUser;
  double scale = 0;
  GhostedVector free_part;
  *created = NULL;
  PetscCall(profile_begin(EVENT_MULTIGRID_SETUP));
  PetscCall(vector_create(diagonal->layout, &free_part));
  PetscCall(vector_copy(diagonal, &free_part));
  PetscCall(set_constrained_values(op, 0, &free_part));
  PetscCall(vector_take_magnitudes(&free_part));
  PetscCall(find_scale(&free_part, &scale));
  if (scale > 0) {
    Multigrid *multigrid;
    PetscCall(PetscNew(&multigrid));
    *created = multigrid;
    multigrid->comm = diagonal->layout->comm;
    multigrid->hardware = hardware_of(diagonal->layout);
    multigrid->set_up_smoother = chebyshev_set_up_for_multigrid;
    multigrid->scale = scale;
    multigrid->timed_level = NO_LEVEL;
    PetscCall(time_level_setup(multigrid, 0));
    PetscCall(vector_combine((Combination){.a = scale, .x = &free_part}, &free_part));
    PetscCall(create_levels(multigrid, fine, operator_settings(op), &free_part));
    PetscCall(time_level_setup(multigrid, NO_LEVEL));
    if (multigrid->level_count == 0) PetscCall(PetscFree(*created));
  }
  PetscCall(vector_destroy(&free_part));
  if (*created && diagonal->layout->device == ON_GPU) PetscCall(record_local_levels(*created));
  PetscCall(profile_end(EVENT_MULTIGRID_SETUP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode multigrid_destroy(Multigrid *multigrid) {
  PetscFunctionBeginUser;
  if (!multigrid) PetscFunctionReturn(PETSC_SUCCESS);
  if (multigrid->graph) PetscCall(gpu_graph_destroy(multigrid->graph));
  PetscCall(KSPDestroy(&multigrid->on_host));
  PetscCall(direct_destroy(multigrid->direct));
  PetscCall(sparse_destroy(&multigrid->inverse));
  for (int depth = 0; depth < multigrid->level_count; depth++) PetscCall(level_destroy(&multigrid->levels[depth]));
  PetscCall(PetscFree(multigrid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode multigrid_apply(Multigrid *multigrid, const GhostedVector *rhs, double rhs_norm,
                               GhostedVector *solution) {
  PetscFunctionBeginUser;
  Level *finest = multigrid->levels;
  const double unit = isnormal(rhs_norm) ? power_of_two_near(rhs_norm) : 1;
  PetscCall(profile_begin(EVENT_MULTIGRID_CYCLE));
  PetscCall(vector_convert(1 / unit, rhs, &finest->rhs));
  PetscCall(cycle(multigrid, 0));
  PetscCall(vector_convert(unit * multigrid->scale, &finest->solution, solution));
  PetscCall(profile_end(EVENT_MULTIGRID_CYCLE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode multigrid_view(const Multigrid *multigrid, PetscViewer viewer) {
  PetscFunctionBeginUser;
  for (int depth = 0; depth < multigrid->level_count; depth++) {
    const Level *level = &multigrid->levels[depth];
    const bool is_last = depth == multigrid->level_count - 1;
    char kind[32] = "algebraic", method[96] = "passed on";
    if (level->degree > 0)
      snprintf(kind, sizeof kind, "degree %d%s", level->degree, level->op || depth == 0 ? "" : ", assembled");
    if (level->has_rotations) snprintf(kind, sizeof kind, "degree 1 with rotations");
    if (is_last)
      snprintf(method, sizeof method,
               multigrid->on_host  ? "solved on the host"
               : multigrid->direct ? "solved by its sparse factor"
                                   : "solved directly");
    if (level->smoother) smoother_describe(level->smoother, method, sizeof method);
    PetscCall(PetscViewerASCIIPrintf(viewer, "level %d: %s, %" PRId64 " DoFs on %d rank(s), %s\n", depth, kind,
                                     level->size, level->ranks_with_dofs, method));
  }
  if (multigrid->on_host) PetscCall(KSPView(multigrid->on_host, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PreconditionerBytes multigrid_estimate_bytes(DiscretizationSize fine, int ranks) {
  PreconditionerBytes bytes = {0};
  DiscretizationSize size = fine;
  while (size.degree > 1 || (!size.type.is_simplex && size.cells_per_tree >= 1 << size.type.dim)) {
    const DiscretizationSize coarse = space_estimate_coarser(size);
    bytes.lasting += (LEVEL_VECTORS + CHEBYSHEV_VECTORS) * sizeof(float) * size.dofs +
                     operator_estimate_bytes(&size, FP32) + transfer_estimate_bytes(&size, &coarse);
    bytes.setup_on_host = fmax(bytes.setup_on_host, space_estimate_coarsening_bytes(&size, &coarse));
    size = coarse;
  }
  if (fine.degree == 1) { /* the first level may only pass its free DoFs on, which takes one more transfer */
    const double indices_per_corner = 4;
    bytes.lasting += size.components * size.cells * nodes_per_cell(&size) * indices_per_corner * sizeof(int32_t);
  }
  bytes.lasting += assembled_levels_estimate_bytes(&size);
  bytes.setup_on_host += assembled_levels_estimate_setup_bytes(&size, ranks);
  return bytes;
}
