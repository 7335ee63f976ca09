/* Adds up the estimates that each part gives for its own allocations, for the moments at which the memory can peak. */
#include "study/forecast.h"
#include "model/adapt/estimate.h"
#include "model/cell_values.h"
#include "model/deformation/plastic_strains.h"
#include "model/field/nodal_field.h"
#include "model/mesh/size_estimate.h"
#include "model/setup.h"
#include "solver/eigen/lobpcg.h"
#include "study/loading/equilibrium.h"
#include "study/nonlinear/frozen_operator.h"
#include "study/transient/control/step_control.h"
#include "study/transient/step_balance.h"

/* The program with MPI and PETSc, and what the CUDA runtime adds. */
static const double PROCESS_BYTES = 60e6, CUDA_BYTES = 170e6;

static double vector_bytes(const DiscretizationSize *size) { return size->dofs * sizeof(double); }

/* The error estimator, and the next cycle's numbering and guess, which exist beside the solved cycle for a moment. The
 * guess is held twice while it moves between ranks. */
static double adaptation_bytes(const DiscretizationSize *size) {
  return error_estimator_bytes(size) + dofs_estimate_setup_bytes(size->cells) + 2 * cell_values_estimate_bytes(size);
}

/* A compact field or a surface is computed whole, before it is written. */
static double field_bytes(const Problem *problem, const DiscretizationSize *size) {
  const FieldKind kind = problem->output.field;
  return kind == FIELD_COMPACT || kind == FIELD_SURFACE ? nodal_field_estimate_bytes(size, kind == FIELD_SURFACE) : 0;
}

/* What stays on the host for the whole run, whatever the device. */
static double lasting_host_bytes(const Problem *problem, const DiscretizationSize *size) {
  const double trees = estimate_tree_count(problem);
  const bool keeps_forest = problem->adapt.origin || size->cells_per_tree > 1;
  const int result_vectors = has_steps(problem) ? 3 : 1 + problem->modes.count;
  return PROCESS_BYTES + coarse_mesh_estimate_bytes(size->type, trees) +
         mesh_estimate_bytes(size->type, trees, size->cells, keeps_forest) + model_estimate_bytes(size) +
         result_vectors * vector_bytes(size) + (problem->adapt.origin ? adaptation_bytes(size) : 0) +
         (problem->loading.origin ? plastic_strains_estimate_bytes(size) + cell_values_estimate_bytes(size) : 0);
}

/* What the operator's device holds at the end of the set-up, and during a solve. */
typedef struct {
  double in_setup, in_solve;
} DeviceBytes;

/* The search's vectors, and a scalar operator for the mass and one for the stress. */
static double mode_bytes(const Problem *problem, const DiscretizationSize *size) {
  const ModeSettings *modes = &problem->modes;
  const double points = size->cells * nodes_per_cell(size) * (size->type.is_simplex ? 2 : 1);
  const int numbers = !modes->is_buckling + modes_use_loads(modes) * (size->type.dim == 3 ? 9 : 5);
  return modes->origin ? lobpcg_vector_count(first_search_count(modes)) * vector_bytes(size) +
                             (1 + numbers) * points * sizeof(double)
                       : 0;
}

static DeviceBytes device_bytes(const Problem *problem, const DiscretizationSize *size,
                                PreconditionerBytes preconditioner) {
  const bool is_transient = problem->time.origin;
  const double vector = vector_bytes(size), rhs = vector, solution = vector;
  const double for_newton = problem->is_nonlinear     ? nonlinear_estimate_bytes(size, is_transient)
                            : problem->loading.origin ? equilibrium_estimate_bytes(size)
                                                      : 0;
  const double fine_operator =
      (1 + (needs_frozen_operator(problem) || problem->loading.origin)) * operator_estimate_bytes(size, FP64) +
      for_newton + (problem->time.tolerance > 0) * STEP_CONTROL_VECTORS * vector;
  /* Of the preconditioners, only multigrid is counted during the set-up. */
  const double levels = starts_as_multigrid(problem->solver.preconditioner) ? preconditioner.lasting : 0;
  /* A GPU has a copy of the geometry for as long as integrals are computed. */
  const double geometry =
      size->device == ON_GPU ? geometry_estimate_bytes(size->type, size->curved_degree, size->cells) : 0;
  return (DeviceBytes){.in_setup = fine_operator + operator_estimate_setup_bytes(size) + levels + geometry + rhs +
                                   (LINEAR_SOLVER_SETUP_VECTORS + (is_transient ? STEPPER_VECTORS : 0)) * vector,
                       .in_solve = fine_operator + preconditioner.lasting + rhs + solution +
                                   LINEAR_SOLVER_VECTORS * vector + mode_bytes(problem, size) +
                                   (is_transient ? stepper_estimate_bytes(size) + STEP_BALANCE_VECTORS * vector +
                                                       geometry + field_bytes(problem, size)
                                                 : (problem->is_nonlinear || problem->loading.origin) *
                                                       (geometry + operator_estimate_setup_bytes(size)))};
}

static double cpu_peak_bytes(const DiscretizationSize *size, DeviceBytes device, PreconditionerBytes preconditioner) {
  const double brick_lists = operator_estimate_brick_list_bytes(size);
  /* These are freed after the set-up, but leave holes in the heap that are too small for the solver's vectors. */
  const double holes = brick_lists + operator_estimate_setup_bytes(size);
  return fmax(device.in_setup + brick_lists + preconditioner.setup_on_host, device.in_solve + holes);
}

/* With a GPU, the host's peak comes as it builds the operator or the preconditioner, or as it computes the results. */
static double peak_bytes_beside_gpu(const Problem *problem, const DiscretizationSize *size,
                                    PreconditionerBytes preconditioner) {
  const double cell_dofs = dofs_estimate_bytes(size->type, size->degree, size->cells);
  const double for_operator = operator_estimate_staging_bytes(size) + (problem->time.origin ? 2 * cell_dofs : 0);
  const double for_preconditioner = size->components * cell_dofs + preconditioner.setup_on_host;
  const double for_results = fmax(2 * vector_bytes(size), vector_bytes(size) + field_bytes(problem, size));
  return CUDA_BYTES + fmax(fmax(for_operator, for_preconditioner), for_results);
}

/* A steady leader has freed its solver, which is about half of its memory, before the follower builds one. In time both
 * solvers stay, and the follower's results take half as much again as its solver. */
static PetscErrorCode add_follower(const Problem *problem, double cells, int ranks, Device device, Forecast *forecast) {
  PetscFunctionBeginUser;
  Forecast second;
  PetscCall(forecast_run(problem->follower, cells, ranks, device, &second));
  const double share = problem->time.origin ? 1 : 0.5,
               own = forecast->host_bytes - PROCESS_BYTES - (device == ON_GPU) * CUDA_BYTES;
  const double for_results = problem->time.origin ? 0.5 : 0,
               solver = device == ON_GPU ? second.device_bytes : second.host_bytes - PROCESS_BYTES;
  forecast->host_bytes = second.host_bytes + share * own + (device == ON_HOST) * for_results * solver;
  forecast->device_bytes = (1 + for_results) * second.device_bytes + share * forecast->device_bytes;
  forecast->dofs = second.dofs;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode forecast_run(const Problem *problem, double cells, int ranks, Device device, Forecast *forecast) {
  PetscFunctionBeginUser;
  DiscretizationSize size;
  PetscCall(size_estimate_create(problem, cells, ranks, device, &size));
  const PreconditionerBytes preconditioner =
      preconditioner_estimate_bytes(problem->solver.preconditioner, &size, ranks);
  const DeviceBytes on_device = device_bytes(problem, &size, preconditioner);
  *forecast = (Forecast){.cells = cells, .dofs = estimate_dof_count(problem, cells)};
  forecast->host_bytes =
      lasting_host_bytes(problem, &size) + (device == ON_HOST ? cpu_peak_bytes(&size, on_device, preconditioner)
                                                              : peak_bytes_beside_gpu(problem, &size, preconditioner));
  if (device == ON_GPU) forecast->device_bytes = fmax(on_device.in_setup, on_device.in_solve);
  if (problem->mesh.file_origin)
    forecast->import_bytes = PROCESS_BYTES + mesh_import_estimate_bytes(size.type, estimate_tree_count(problem));
  PetscCall(size_estimate_destroy(&size));
  if (problem->follower) PetscCall(add_follower(problem, cells, ranks, device, forecast));
  PetscFunctionReturn(PETSC_SUCCESS);
}
