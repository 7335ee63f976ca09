/* gpu.h for a build without CUDA: gpu_open finds no GPU, so nothing else here is reached. */
#include "device/gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static PetscErrorCode absent(void) { SETERRQ(PETSC_COMM_SELF, PETSC_ERR_PLIB, "this build has no CUDA"); }

PetscErrorCode gpu_open(MPI_Comm comm, const char **missing) {
  *missing = "this build has no CUDA";
  return PETSC_SUCCESS;
}

const GpuInfo *gpu_info(void) {
  static const GpuInfo none;
  return &none;
}

const char *gpu_runtime_version(void) { return NULL; }
size_t gpu_peak_bytes(void) { return 0; }
PetscErrorCode gpu_close(void) { return PETSC_SUCCESS; }
PetscErrorCode gpu_synchronize(void) { return absent(); }
PetscErrorCode gpu_allocate(size_t bytes, void **pointer) { return absent(); }
PetscErrorCode gpu_free(void *pointer) { return absent(); }
PetscErrorCode gpu_zero(void *pointer, size_t bytes) { return absent(); }
PetscErrorCode gpu_copy(void *to, const void *from, size_t bytes) { return absent(); }
PetscErrorCode gpu_allocate_pinned(size_t bytes, void **pointer) { return absent(); }
PetscErrorCode gpu_free_pinned(void *pointer) { return absent(); }
PetscErrorCode gpu_transfer_begin(void *to, const void *from, size_t bytes) { return absent(); }
PetscErrorCode gpu_transfer_end(void) { return absent(); }
PetscErrorCode gpu_transfer_now(void *to, const void *from, size_t bytes) { return absent(); }
PetscErrorCode gpu_launch(LaunchSite site, GpuKernel *kernel, LaunchShape shape, void **arguments) { return absent(); }
PetscErrorCode gpu_record_begin(void) { return absent(); }
PetscErrorCode gpu_record_end(GpuGraph **graph) { return absent(); }
PetscErrorCode gpu_replay(GpuGraph *graph) { return absent(); }
PetscErrorCode gpu_graph_destroy(GpuGraph *graph) { return absent(); }
PetscErrorCode gpu_copy_and_wait(void *to, const void *from, size_t bytes) { return absent(); }
void gpu_wake(MPI_Comm comm) {}
void gpu_finish_waking(void) {}
// NOLINTEND(misc-unused-parameters)
