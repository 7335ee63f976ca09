#include "ghost/route.h"
#include <dlfcn.h>
#include <stddef.h>

GpuAwareness mpi_gpu_awareness(void) {
  int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
  if (!query) return MPI_DOES_NOT_SAY;
  /* Open MPI 4 answers for how it was built, even if this run-time parameter has turned the support off. */
  const bool *is_turned_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
  return query() && (!is_turned_on || *is_turned_on) ? MPI_IS_GPU_AWARE : MPI_IS_NOT_GPU_AWARE;
}
