#include "app/hardware.h"
#include "device/gpu.h"
#include "ghost/route.h"
#include "operator/kernels/args.h"
#include "problem/warnings.h"

static PetscErrorCode choose_route(const HardwareSettings *settings, int ranks, Route *route) {
  PetscFunctionBeginUser;
  const GpuAwareness awareness = mpi_gpu_awareness();
  const GpuChoice *choice = &gpu_info()->choice;
  int worst[] = {awareness == MPI_IS_NOT_GPU_AWARE, awareness == MPI_DOES_NOT_SAY, !choice->sees_all_taken,
                 choice->ranks_on_gpu};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, worst, 4, MPI_INT, MPI_MAX, PETSC_COMM_WORLD));
  const int is_unaware = worst[0], is_unknown = worst[1], is_hidden = worst[2], sharers = worst[3];
  if (settings->exchange == EXCHANGE_DIRECT && is_unaware)
    RefuseValue(settings->exchange_origin, " %s", "is direct, but this MPI says that it is not GPU-aware; use staged");
  const char *obstacle = settings->exchange == EXCHANGE_STAGED   ? "as asked"
                         : settings->exchange == EXCHANGE_DIRECT ? NULL
                         : is_unaware                            ? "as this MPI is not GPU-aware"
                         : is_unknown                            ? "as this MPI does not say whether it is GPU-aware"
                         : is_hidden                             ? "as the ranks of a node cannot see each other's GPUs"
                                                                 : NULL;
  *route = obstacle ? ROUTE_STAGED : ROUTE_DIRECT;
  if (ranks > 1 && obstacle) say("  exchange: staged through the host, %s", obstacle);
  if (ranks > 1 && !obstacle) say("  exchange: direct, by GPU-aware MPI");
  if (sharers > 1) warn(WARNING_SHARED_GPU, "%d ranks share a GPU; one rank for each GPU is fastest", sharers);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode choose_hardware(const HardwareSettings *settings, Hardware *hardware) {
  PetscFunctionBeginUser;
  int ranks;
  const char *missing = NULL;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  if (settings->device != DEVICE_CPU) PetscCall(gpu_open(PETSC_COMM_WORLD, &missing));
  if (settings->device == DEVICE_CUDA && missing)
    RefuseValue(settings->device_origin, " is cuda, but no GPU can be used: %s", missing);
  *hardware = (Hardware){.device = settings->device == DEVICE_CPU || missing ? ON_HOST : ON_GPU};
  const char *plural = ranks > 1 ? "s" : "";
  if (hardware->device == ON_GPU) {
    say("Device: cuda (%s), %d rank%s", gpu_info()->name, ranks, plural);
    PetscFunctionReturn(choose_route(settings, ranks, &hardware->route));
  }
  char message[MESSAGE_BYTES] = "";
  if (!cpu_runs_kernels())
    snprintf(message, sizeof message,
             "this CPU lacks %s, which the kernels were built for; build again with -DTESSERA_CPU=all",
             cpu_instruction_set());
  PetscCall(fail_together(PETSC_ERR_SUP_SYS, message));
  say("Device: cpu (%s), %d rank%s", cpu_instruction_set(), ranks, plural);
  if (missing) say("  no GPU: %s", missing);
  PetscFunctionReturn(PETSC_SUCCESS);
}
