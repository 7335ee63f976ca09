#include "device/memory.h"
#include "device/gpu.h"
#include "host/huge_pages.h"

enum { CACHE_LINE = 64 };

static PetscErrorCode host_allocate(size_t bytes, void **array) {
  PetscFunctionBeginUser;
  const bool large = bytes >= (size_t)2 * HUGE_PAGE;
  PetscCheck(posix_memalign(array, large ? HUGE_PAGE : CACHE_LINE, bytes) == 0, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "out of memory: cannot get %.2f GB more", 1e-9 * (double)bytes);
  advise_huge_pages(*array, bytes);
#pragma omp parallel for if (large)
  for (size_t start = 0; start < bytes; start += HUGE_PAGE)
    memset((char *)*array + start, 0, PetscMin((size_t)HUGE_PAGE, bytes - start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_allocate(Device device, size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  void *array = NULL;
  if (bytes && device == ON_GPU) {
    PetscCall(gpu_allocate(bytes, &array));
    PetscCall(gpu_zero(array, bytes));
  } else if (bytes) {
    PetscCall(host_allocate(bytes, &array));
  }
  memcpy(pointer, &array, sizeof array);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_free(Device device, void *pointer) {
  PetscFunctionBeginUser;
  void *array;
  memcpy(&array, pointer, sizeof array);
  if (device == ON_HOST) free(array);
  if (device == ON_GPU && array) PetscCall(gpu_free(array));
  memset(pointer, 0, sizeof array);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_zero(Device device, void *array, size_t bytes) {
  PetscFunctionBeginUser;
  if (bytes && device == ON_GPU) PetscCall(gpu_zero(array, bytes));
  if (bytes && device == ON_HOST) memset(array, 0, bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_copy(Device device, void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  if (bytes && device == ON_GPU) PetscCall(gpu_copy(to, from, bytes));
  if (device == ON_HOST) PetscCall(PetscMemcpy(to, from, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_transfer(Device device, void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  PetscCall(device == ON_GPU && bytes ? gpu_copy_and_wait(to, from, bytes) : memory_copy(device, to, from, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_clone(Device device, const void *host, size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  void *array = NULL;
  PetscCall(memory_allocate(device, bytes, &array));
  PetscCall(memory_transfer(device, array, host, bytes));
  memcpy(pointer, &array, sizeof array);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_move(Device device, size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  if (device == ON_HOST) PetscFunctionReturn(PETSC_SUCCESS);
  void *host;
  memcpy(&host, pointer, sizeof host);
  PetscCall(memory_clone(device, host, bytes, pointer));
  PetscCall(memory_free(ON_HOST, &host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_fetch(Device device, size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  if (device == ON_HOST) PetscFunctionReturn(PETSC_SUCCESS);
  void *array;
  memcpy(&array, pointer, sizeof array);
  PetscCall(memory_allocate(ON_HOST, bytes, pointer));
  void *host;
  memcpy(&host, pointer, sizeof host);
  PetscCall(memory_transfer(device, host, array, bytes));
  PetscCall(memory_free(device, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_mirror(Device device, const void *host, size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  if (device == ON_GPU && host) PetscFunctionReturn(memory_clone(device, host, bytes, pointer));
  memcpy(pointer, &host, sizeof host);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_unmirror(Device device, void *pointer) {
  PetscFunctionBeginUser;
  if (device == ON_GPU) PetscCall(memory_free(device, pointer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode device_synchronize(Device device) {
  PetscFunctionBeginUser;
  if (device == ON_GPU) PetscCall(gpu_synchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}
