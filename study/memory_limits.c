#include "study/memory_limits.h"
#include "device/gpu.h"
#include "device/node.h"

static void describe_index_limit(const Problem *problem, const Forecast *forecast, char message[MESSAGE_BYTES]) {
  if (forecast->dofs > (double)PETSC_MAX_INT)
    snprintf(message, MESSAGE_BYTES, "%s has %s DoFs, more than the limit of %s that this PETSc's PetscInt holds",
             value_label(problem->mesh.origin).text, count_phrase(forecast->dofs).text,
             count_phrase((double)PETSC_MAX_INT).text);
}

PetscErrorCode require_indices(const Problem *problem, const Forecast *forecast) {
  char message[MESSAGE_BYTES] = "";
  describe_index_limit(problem, forecast, message);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}

typedef enum { LACKS_NOTHING, LACKS_HOST_MEMORY, LACKS_GPU_MEMORY, LACKS_INDICES } Lack;

/* This rank's node and GPU. Advice on more ranks assumes more nodes like this one. */
typedef struct {
  Device device;
  double node_bytes, gpu_bytes;
  int ranks, ranks_on_node, ranks_on_gpu;
} Resources;

static PetscErrorCode find_lack(const Problem *problem, double cells, int ranks, const Resources *resources,
                                Forecast *forecast, Lack *lack) {
  PetscFunctionBeginUser;
  PetscCall(forecast_run(problem, cells, ranks, resources->device, forecast));
  /* The error estimate numbers the faces' points as a high degree would. */
  const int numbered_degree = problem->adapt.origin ? MAX_DEGREE : problem->degree;
  const bool can_number =
      cells / ranks <= dofs_max_cells(problem->mesh.type, numbered_degree) && forecast->dofs / ranks <= 1e9;
  *lack = forecast->host_bytes * resources->ranks_on_node > resources->node_bytes   ? LACKS_HOST_MEMORY
          : forecast->device_bytes * resources->ranks_on_gpu > resources->gpu_bytes ? LACKS_GPU_MEMORY
          : can_number                                                              ? LACKS_NOTHING
                                                                                    : LACKS_INDICES;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advise(const Problem *problem, double cells, const Resources *resources, Label *advice) {
  PetscFunctionBeginUser;
  enum { MOST_NODES = 1 << 16 };
  const int per_node = resources->ranks_on_node;
  int too_few = resources->ranks / per_node, enough = MOST_NODES + 1;
  while (enough - too_few > 1) {
    const int nodes = too_few + (enough - too_few) / 2;
    Forecast forecast;
    Lack lack = LACKS_NOTHING;
    PetscCall(find_lack(problem, cells, nodes * per_node, resources, &forecast, &lack));
    *(lack == LACKS_NOTHING ? &enough : &too_few) = nodes;
  }
  if (enough > MOST_NODES)
    snprintf(advice->text, sizeof advice->text,
             "no number of such nodes helps: use fewer ranks on each, or a coarser mesh");
  else
    snprintf(advice->text, sizeof advice->text, "it needs %d ranks, at %d on each such node, or a coarser mesh",
             enough * per_node, per_node);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode query_resources(Device device, Resources *resources) {
  PetscFunctionBeginUser;
  Node node;
  PetscCall(node_query(PETSC_COMM_WORLD, &node));
  const GpuInfo *gpu = gpu_info();
  *resources = (Resources){.device = device,
                           .node_bytes = node_memory_bytes(),
                           .gpu_bytes = (double)gpu->free_bytes,
                           .ranks_on_node = node.ranks};
  if (device == ON_GPU) resources->ranks_on_gpu = gpu->choice.ranks_on_gpu;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &resources->ranks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves the message empty if this rank's node has enough. */
static PetscErrorCode describe_lack(const Problem *problem, double cells, Device device, char message[MESSAGE_BYTES]) {
  PetscFunctionBeginUser;
  Resources resources = {0};
  Forecast forecast;
  Lack lack = LACKS_NOTHING;
  Label advice;
  PetscCall(query_resources(device, &resources));
  PetscCall(find_lack(problem, cells, resources.ranks, &resources, &forecast, &lack));
  if (lack != LACKS_NOTHING) PetscCall(advise(problem, cells, &resources, &advice));
  const Label label = value_label(problem->mesh.origin);
  const Phrase dofs = count_phrase(forecast.dofs);
  if (lack == LACKS_HOST_MEMORY)
    snprintf(message, MESSAGE_BYTES, "%s: %s DoFs need about %s of memory on a node that has %s; %s", label.text,
             dofs.text, bytes_phrase(forecast.host_bytes * resources.ranks_on_node).text,
             bytes_phrase(resources.node_bytes).text, advice.text);
  if (lack == LACKS_GPU_MEMORY)
    snprintf(message, MESSAGE_BYTES, "%s: %s DoFs need about %s of memory on a GPU that has %s free; %s", label.text,
             dofs.text, bytes_phrase(forecast.device_bytes * resources.ranks_on_gpu).text,
             bytes_phrase(resources.gpu_bytes).text, advice.text);
  if (lack == LACKS_INDICES)
    snprintf(message, MESSAGE_BYTES, "%s: %s DoFs are past the limit of what %d rank(s) can number; %s", label.text,
             dofs.text, resources.ranks, advice.text);
  describe_index_limit(problem, &forecast, message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fits_memory(const Problem *problem, double cells, Device device, bool *fits) {
  PetscFunctionBeginUser;
  Resources resources = {0};
  Forecast forecast;
  Lack lack = LACKS_NOTHING;
  PetscCall(query_resources(device, &resources));
  PetscCall(find_lack(problem, cells, resources.ranks, &resources, &forecast, &lack));
  *fits = lack == LACKS_NOTHING && forecast.dofs <= (double)PETSC_MAX_INT;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, fits, 1, MPI_C_BOOL, MPI_LAND, PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode require_memory(const Problem *problem, double cells, Device device) {
  PetscFunctionBeginUser;
  char message[MESSAGE_BYTES] = "";
  PetscCall(describe_lack(problem, cells, device, message));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode most_cells_that_fit(const Problem *problem, Device device, double *cells) {
  PetscFunctionBeginUser;
  *cells = uniform_cell_count(&problem->mesh);
  for (int halvings = 0; halvings < 10; halvings++) {
    const double larger = *cells * exp2(ldexp(32, -halvings));
    bool fits;
    PetscCall(fits_memory(problem, larger, device, &fits));
    if (fits) *cells = larger;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
