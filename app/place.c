#include "app/commands.h"
#include "device/gpu.h"
#include "operator/kernels/args.h"

PetscErrorCode choose_place(const Problem *problem, Place *place) {
  PetscFunctionBeginUser;
  int ranks;
  const char *missing = NULL;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  if (problem->device != DEVICE_CPU) PetscCall(gpu_open(PETSC_COMM_WORLD, &missing));
  if (problem->device == DEVICE_CUDA && missing)
    RefuseValue(problem->device_origin, " is cuda, but no GPU can be used: %s", missing);
  *place = problem->device == DEVICE_CPU || missing ? ON_HOST : ON_GPU;
  const char *plural = ranks > 1 ? "s" : "";
  if (*place == ON_GPU) {
    const GpuInfo *gpu = gpu_info();
    say("Device: cuda (%s), %d rank%s", gpu->name, ranks, plural);
    if (gpu->ranks_on_node > gpu->gpus_on_node)
      say("  %d ranks see %d GPU(s); one rank for each GPU is fastest", gpu->ranks_on_node, gpu->gpus_on_node);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  char message[MESSAGE_BYTES] = "";
  if (!cpu_runs_kernels())
    snprintf(message, sizeof message,
             "this CPU lacks %s, which the kernels were built for; build again with another -DTESSERA_CPU",
             cpu_instruction_set());
  PetscCall(fail_together(PETSC_ERR_SUP_SYS, message));
  say("Device: cpu (%s), %d rank%s", cpu_instruction_set(), ranks, plural);
  if (missing) say("  no GPU: %s", missing);
  PetscFunctionReturn(PETSC_SUCCESS);
}
