/* Arrays on the host or the GPU. `pointer` is always the address of the caller's pointer. An empty array is NULL. */
#pragma once
#include "device/portable.h"
#include <petscsys.h>

/* Zero-filled, and aligned for any SIMD type. */
PetscErrorCode memory_allocate(Device device, size_t bytes, void *pointer);
PetscErrorCode memory_free(Device device, void *pointer);
PetscErrorCode memory_zero(Device device, void *array, size_t bytes);

/* Copies between two arrays on `device`, in order with the kernels. */
PetscErrorCode memory_copy(Device device, void *to, const void *from, size_t bytes);
/* Copies between the host and `device`, in either direction. The copy is complete on return. */
PetscErrorCode memory_transfer(Device device, void *to, const void *from, size_t bytes);
/* A new array on `device` that holds a copy of `host`. */
PetscErrorCode memory_clone(Device device, const void *host, size_t bytes, void *pointer);

/* Moves an array that memory_allocate made on the host to `device`. */
PetscErrorCode memory_move(Device device, size_t bytes, void *pointer);
/* The reverse of memory_move. */
PetscErrorCode memory_fetch(Device device, size_t bytes, void *pointer);

/* A read-only view of `host` on `device`: a copy on the GPU, the array itself on the host. NULL gives NULL. */
PetscErrorCode memory_mirror(Device device, const void *host, size_t bytes, void *pointer);
PetscErrorCode memory_unmirror(Device device, void *pointer);

/* Waits for all work on `device`. */
PetscErrorCode device_synchronize(Device device);
