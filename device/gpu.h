/* The one GPU that a rank drives. All work runs in order on one stream, except that transfers to and from MPI's
 * buffers use a second. A failure names the call or kernel, the file, the line and the rank. */
#pragma once
#include "device/gpu_choice.h"
#include "device/portable.h"
#include <petscsys.h>

typedef struct {
  char name[256];
  /* Shared_bytes is the most for one block, and nearly all that a multiprocessor has. */
  size_t free_bytes, shared_bytes;
  int multiprocessors;
  GpuChoice choice;
} GpuInfo;

/* The CUDA runtime that was built in, such as "13.0", or NULL. */
const char *gpu_runtime_version(void);

/* Collective. Each rank takes a GPU. *missing is NULL if every rank has one that runs this
 * build's kernels, and otherwise says why not. */
PetscErrorCode gpu_open(MPI_Comm comm, const char **missing);
PetscErrorCode gpu_close(void);
/* Starting CUDA takes about as long as reading a large mesh. So gpu_wake begins that on another thread, ahead of
 * gpu_open. The program must not end before the waking has finished. */
void gpu_wake(MPI_Comm comm);
void gpu_finish_waking(void);
const GpuInfo *gpu_info(void);
PetscErrorCode gpu_synchronize(void);

/* Most code reaches these through memory.h. */
PetscErrorCode gpu_allocate(size_t bytes, void **pointer);
PetscErrorCode gpu_free(void *pointer);
PetscErrorCode gpu_zero(void *pointer, size_t bytes);
PetscErrorCode gpu_copy(void *to, const void *from, size_t bytes);
PetscErrorCode gpu_copy_and_wait(void *to, const void *from, size_t bytes);
size_t gpu_peak_bytes(void);

/* Page-locked host memory, which kernels can write too. */
PetscErrorCode gpu_allocate_pinned(size_t bytes, void **pointer);
PetscErrorCode gpu_free_pinned(void *pointer);

/* A transfer waits for the kernels launched before it, and runs beside those launched after it. */
PetscErrorCode gpu_transfer_begin(void *to, const void *from, size_t bytes);
PetscErrorCode gpu_transfer_end(void);
/* Makes a transfer and waits for it to finish, but does not wait for any kernel. So no kernel launched since the
 * last gpu_transfer_begin may touch `to`. */
PetscErrorCode gpu_transfer_now(void *to, const void *from, size_t bytes);

typedef struct {
  size_t blocks;
  int threads;
  size_t shared_bytes;
} LaunchShape;

typedef struct {
  const char *file;
  int line;
  bool synchronize;
} LaunchSite;

/* A debug build waits for each kernel, so that a fault is blamed on the launch that caused it. */
#ifdef NDEBUG
#define LAUNCH_SITE ((LaunchSite){__FILE__, __LINE__, false})
#else
#define LAUNCH_SITE ((LaunchSite){__FILE__, __LINE__, true})
#endif

/* `arguments` has a pointer to each of the kernel's parameters. A shape without blocks launches nothing. */
PetscErrorCode gpu_launch(LaunchSite site, GpuKernel *kernel, LaunchShape shape, void **arguments);

/* Between begin and end, launches and copies are recorded and not run. A replay starts them all for the cost of one
 * launch. */
typedef struct GpuGraph GpuGraph;
PetscErrorCode gpu_record_begin(void);
PetscErrorCode gpu_record_end(GpuGraph **graph);
PetscErrorCode gpu_replay(GpuGraph *graph);
PetscErrorCode gpu_graph_destroy(GpuGraph *graph);
