#include "device/gpu.h"
#include <cuda_runtime_api.h>
#include <omp.h>
#include <pthread.h>

typedef struct Allocation {
  void *pointer;
  size_t bytes;
  struct Allocation *next;
} Allocation;

static struct {
  GpuInfo info;
  cudaStream_t work, transfers;
  cudaEvent_t work_reached;
  bool is_recording, is_waking, is_alone;
  pthread_t waker;
  Allocation *allocations;
  size_t bytes, peak_bytes;
  char *stage; /* two page-locked buffers */
  cudaEvent_t stage_is_done[2];
} gpu;

extern GpuKernel empty_kernel;

static int world_rank(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

static PetscErrorCode check(cudaError_t status, const char *what, const char *file, int line) {
  PetscFunctionBeginUser;
  PetscCheck(status == cudaSuccess, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s failed at %s:%d on rank %d: %s", what, file,
             line, world_rank(), cudaGetErrorString(status));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define CudaCall(call) PetscCall(check(call, #call, __FILE__, __LINE__))

const char *gpu_runtime_version(void) {
  static char version[16];
  snprintf(version, sizeof version, "%d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  return version;
}

/* This function and the next return the reason why this rank has no GPU, or NULL. */
static const char *list_gpus(VisibleGpus *visible) {
  cudaError_t status = cudaGetDeviceCount(&visible->count);
  if (status == cudaErrorInsufficientDriver) return "there is no NVIDIA driver, or it is too old for this build";
  visible->count = PetscMin(visible->count, MOST_VISIBLE_GPUS);
  for (int index = 0; status == cudaSuccess && index < visible->count; index++) {
    struct cudaDeviceProp properties;
    status = cudaGetDeviceProperties(&properties, index);
    memcpy(visible->ids[index], properties.uuid.bytes, GPU_ID_BYTES);
  }
  return status != cudaSuccess ? cudaGetErrorString(status) : visible->count == 0 ? "no GPU is visible" : NULL;
}

static const char *select_gpu(int index) {
  const cudaError_t selected = cudaSetDevice(index);
  if (selected != cudaSuccess) return cudaGetErrorString(selected);
  struct cudaFuncAttributes attributes;
  const cudaError_t loaded = cudaFuncGetAttributes(&attributes, empty_kernel.entry);
  if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction)
    return "this build has no kernels for the GPU; set CMAKE_CUDA_ARCHITECTURES";
  return loaded == cudaSuccess ? NULL : cudaGetErrorString(loaded);
}

static PetscErrorCode agree_on_missing(MPI_Comm comm, const char *own_reason, const char **missing) {
  PetscFunctionBeginUser;
  int any_missing = own_reason != NULL;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_missing, 1, MPI_INT, MPI_LOR, comm));
  *missing = any_missing && !own_reason ? "some ranks have no GPU" : own_reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode assign_gpus(MPI_Comm comm, const VisibleGpus *mine, GpuChoice *choice) {
  PetscFunctionBeginUser;
  MPI_Comm node;
  int rank, ranks, *taken;
  VisibleGpus *all;
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &rank));
  PetscCallMPI(MPI_Comm_size(node, &ranks));
  PetscCall(PetscMalloc2(ranks, &all, ranks, &taken));
  PetscCallMPI(MPI_Allgather(mine, sizeof *mine, MPI_BYTE, all, sizeof *mine, MPI_BYTE, node));
  *choice = choose_gpu(ranks, all, rank, taken);
  PetscCall(PetscFree2(all, taken));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It opens the first GPU only if there is no doubt that the rank will get that one. gpu_open reports any failure. */
static void *wake(void *unused) {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && (count == 1 || gpu.is_alone)) (void)select_gpu(0);
  return unused;
}

void gpu_wake(MPI_Comm comm) {
  int ranks;
  if (gpu.is_waking || gpu.work) return;
  MPI_Comm_size(comm, &ranks);
  gpu.is_alone = ranks == 1;
  gpu.is_waking = pthread_create(&gpu.waker, NULL, wake, NULL) == 0;
}

void gpu_finish_waking(void) {
  if (gpu.is_waking) pthread_join(gpu.waker, NULL);
  gpu.is_waking = false;
}

PetscErrorCode gpu_open(MPI_Comm comm, const char **missing) {
  PetscFunctionBeginUser;
  gpu_finish_waking();
  *missing = NULL;
  if (gpu.work) PetscFunctionReturn(PETSC_SUCCESS); /* an earlier case has opened it */
  VisibleGpus visible = {0};
  PetscCall(agree_on_missing(comm, list_gpus(&visible), missing));
  if (*missing) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(assign_gpus(comm, &visible, &gpu.info.choice));
  PetscCall(agree_on_missing(comm, select_gpu(gpu.info.choice.index), missing));
  if (*missing) PetscFunctionReturn(PETSC_SUCCESS);

  size_t total_bytes;
  struct cudaDeviceProp properties;
  CudaCall(cudaGetDeviceProperties(&properties, gpu.info.choice.index));
  CudaCall(cudaMemGetInfo(&gpu.info.free_bytes, &total_bytes));
  /* CUDA is going to reserve a stack for every thread that can be resident. The loops that run expressions need the
   * largest. */
  enum { LARGEST_STACK_BYTES = 8192 };
  const size_t stack_bytes =
      (size_t)properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor * LARGEST_STACK_BYTES;
  gpu.info.free_bytes -= PetscMin(gpu.info.free_bytes / 2, stack_bytes * gpu.info.choice.ranks_on_gpu);
  PetscCall(PetscStrncpy(gpu.info.name, properties.name, sizeof gpu.info.name));
  gpu.info.multiprocessors = properties.multiProcessorCount;
  gpu.info.shared_bytes = properties.sharedMemPerBlockOptin;
  CudaCall(cudaStreamCreateWithFlags(&gpu.work, cudaStreamNonBlocking));
  /* A copy within the GPU may run as a kernel. It needs priority, or it would wait for the cells that it should
   * overlap with. */
  int lowest_priority, highest_priority;
  CudaCall(cudaDeviceGetStreamPriorityRange(&lowest_priority, &highest_priority));
  CudaCall(cudaStreamCreateWithPriority(&gpu.transfers, cudaStreamNonBlocking, highest_priority));
  CudaCall(cudaEventCreateWithFlags(&gpu.work_reached, cudaEventDisableTiming));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_close(void) {
  PetscFunctionBeginUser;
  if (!gpu.work) PetscFunctionReturn(PETSC_SUCCESS);
  for (int k = 0; k < 2 && gpu.stage; k++) CudaCall(cudaEventDestroy(gpu.stage_is_done[k]));
  if (gpu.stage) PetscCall(gpu_free_pinned(gpu.stage));
  gpu.stage = NULL;
  CudaCall(cudaEventDestroy(gpu.work_reached));
  CudaCall(cudaStreamDestroy(gpu.transfers));
  CudaCall(cudaStreamDestroy(gpu.work));
  gpu.work = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

const GpuInfo *gpu_info(void) { return &gpu.info; }

PetscErrorCode gpu_synchronize(void) {
  PetscFunctionBeginUser;
  CudaCall(cudaStreamSynchronize(gpu.work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_allocate(size_t bytes, void **pointer) {
  PetscFunctionBeginUser;
  const cudaError_t status = cudaMalloc(pointer, bytes);
  PetscCheck(status != cudaErrorMemoryAllocation, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE,
             "the GPU of rank %d is out of memory: it holds %.2f GB and needs %.2f GB more; use more GPUs",
             world_rank(), 1e-9 * (double)gpu.bytes, 1e-9 * (double)bytes);
  PetscCall(check(status, "cudaMalloc", __FILE__, __LINE__));
  Allocation *allocation;
  PetscCall(PetscNew(&allocation));
  *allocation = (Allocation){*pointer, bytes, gpu.allocations};
  gpu.allocations = allocation;
  gpu.bytes += bytes;
  gpu.peak_bytes = PetscMax(gpu.peak_bytes, gpu.bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_free(void *pointer) {
  PetscFunctionBeginUser;
  Allocation **link = &gpu.allocations;
  while (*link && (*link)->pointer != pointer) link = &(*link)->next;
  Allocation *allocation = *link;
  PetscCheck(allocation, PETSC_COMM_SELF, PETSC_ERR_PLIB, "freeing GPU memory that was not allocated");
  CudaCall(cudaFree(pointer));
  gpu.bytes -= allocation->bytes;
  *link = allocation->next;
  PetscCall(PetscFree(allocation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

size_t gpu_peak_bytes(void) { return gpu.peak_bytes; }

PetscErrorCode gpu_zero(void *pointer, size_t bytes) {
  PetscFunctionBeginUser;
  CudaCall(cudaMemsetAsync(pointer, 0, bytes, gpu.work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_copy(void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  CudaCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu.work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The driver copies pageable memory through its own buffers on one thread, at a fraction of the link's speed. Here all
 * threads fill or empty one buffer while the other travels. */
enum { STAGE_BYTES = 8 << 20, THREAD_BYTES = 1 << 18, FEWEST_STAGED_BYTES = 4 * STAGE_BYTES };

static void copy_on_threads(char *to, const char *from, size_t bytes) {
#pragma omp parallel for
  for (size_t start = 0; start < bytes; start += THREAD_BYTES)
    memcpy(to + start, from + start, PetscMin((size_t)THREAD_BYTES, bytes - start));
}

static PetscErrorCode send_through_stage(size_t chunk, void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  CudaCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu.work));
  CudaCall(cudaEventRecord(gpu.stage_is_done[chunk % 2], gpu.work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static char *stage_of(size_t chunk) { return gpu.stage + chunk % 2 * STAGE_BYTES; }

static PetscErrorCode copy_in_stages(bool goes_up, char *to, const char *from, size_t bytes) {
  PetscFunctionBeginUser;
  for (int k = 0; k < 2 && !gpu.stage; k++)
    CudaCall(cudaEventCreateWithFlags(&gpu.stage_is_done[k], cudaEventDisableTiming));
  if (!gpu.stage) PetscCall(gpu_allocate_pinned((size_t)2 * STAGE_BYTES, (void **)&gpu.stage));
  if (!goes_up) PetscCall(send_through_stage(0, stage_of(0), from, STAGE_BYTES));
  for (size_t chunk = 0, start = 0; start < bytes; chunk++, start += STAGE_BYTES) {
    const size_t length = PetscMin((size_t)STAGE_BYTES, bytes - start), rest = bytes - start - length;
    if (!goes_up && rest > 0)
      PetscCall(send_through_stage(chunk + 1, stage_of(chunk + 1), from + start + length,
                                   PetscMin((size_t)STAGE_BYTES, rest)));
    CudaCall(cudaEventSynchronize(gpu.stage_is_done[chunk % 2]));
    copy_on_threads(goes_up ? stage_of(chunk) : to + start, goes_up ? from + start : stage_of(chunk), length);
    if (goes_up) PetscCall(send_through_stage(chunk, to + start, stage_of(chunk), length));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_copy_and_wait(void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  struct cudaPointerAttributes target = {0}, source = {0};
  const bool is_large = bytes >= FEWEST_STAGED_BYTES && omp_get_max_threads() > 1;
  if (is_large) CudaCall(cudaPointerGetAttributes(&target, to));
  if (is_large) CudaCall(cudaPointerGetAttributes(&source, from));
  const bool goes_up = target.type == cudaMemoryTypeDevice;
  PetscCall(goes_up != (source.type == cudaMemoryTypeDevice) ? copy_in_stages(goes_up, to, from, bytes)
                                                             : gpu_copy(to, from, bytes));
  PetscCall(gpu_synchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_allocate_pinned(size_t bytes, void **pointer) {
  PetscFunctionBeginUser;
  CudaCall(cudaMallocHost(pointer, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_free_pinned(void *pointer) {
  PetscFunctionBeginUser;
  CudaCall(cudaFreeHost(pointer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_transfer_begin(void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  CudaCall(cudaEventRecord(gpu.work_reached, gpu.work));
  CudaCall(cudaStreamWaitEvent(gpu.transfers, gpu.work_reached, 0));
  if (bytes) CudaCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu.transfers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_transfer_end(void) {
  PetscFunctionBeginUser;
  CudaCall(cudaStreamSynchronize(gpu.transfers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_transfer_now(void *to, const void *from, size_t bytes) {
  PetscFunctionBeginUser;
  if (bytes) CudaCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu.transfers));
  PetscCall(gpu_transfer_end());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_limits(LaunchSite site, GpuKernel *kernel, LaunchShape shape) {
  PetscFunctionBeginUser;
  struct cudaFuncAttributes attributes;
  PetscCall(check(cudaFuncGetAttributes(&attributes, kernel->entry), kernel->name, site.file, site.line));
  PetscCheck(shape.threads <= attributes.maxThreadsPerBlock, PETSC_COMM_SELF, PETSC_ERR_GPU,
             "%s at %s:%d on rank %d asks for %d threads a block; the GPU allows it %d", kernel->name, site.file,
             site.line, world_rank(), shape.threads, attributes.maxThreadsPerBlock);
  const size_t shared_bytes = shape.shared_bytes + attributes.sharedSizeBytes;
  PetscCheck(shared_bytes <= gpu.info.shared_bytes, PETSC_COMM_SELF, PETSC_ERR_GPU,
             "%s at %s:%d on rank %d asks for %zu bytes of shared memory; the GPU has %zu", kernel->name, site.file,
             site.line, world_rank(), shared_bytes, gpu.info.shared_bytes);
  if (shape.shared_bytes > (size_t)attributes.maxDynamicSharedSizeBytes)
    CudaCall(cudaFuncSetAttribute(kernel->entry, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shape.shared_bytes));
  kernel->checked_threads = shape.threads;
  kernel->checked_shared_bytes = shape.shared_bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_launch(LaunchSite site, GpuKernel *kernel, LaunchShape shape, void **arguments) {
  PetscFunctionBeginUser;
  if (shape.blocks == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(shape.blocks <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s at %s:%d on rank %d asks for %zu blocks",
             kernel->name, site.file, site.line, world_rank(), shape.blocks);
  if (shape.threads > kernel->checked_threads || shape.shared_bytes > kernel->checked_shared_bytes)
    PetscCall(check_limits(site, kernel, shape));
  const dim3 grid = {(unsigned)shape.blocks, 1, 1}, block = {(unsigned)shape.threads, 1, 1};
  cudaError_t status = cudaLaunchKernel(kernel->entry, grid, block, arguments, shape.shared_bytes, gpu.work);
  if (status == cudaSuccess && site.synchronize && !gpu.is_recording) status = cudaStreamSynchronize(gpu.work);
  PetscCall(check(status, kernel->name, site.file, site.line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_record_begin(void) {
  PetscFunctionBeginUser;
  CudaCall(cudaStreamBeginCapture(gpu.work, cudaStreamCaptureModeRelaxed));
  gpu.is_recording = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_record_end(GpuGraph **graph) {
  PetscFunctionBeginUser;
  cudaGraph_t recorded;
  cudaGraphExec_t ready;
  gpu.is_recording = false;
  CudaCall(cudaStreamEndCapture(gpu.work, &recorded));
  CudaCall(cudaGraphInstantiateWithFlags(&ready, recorded, 0));
  CudaCall(cudaGraphDestroy(recorded));
  CudaCall(cudaGraphUpload(ready, gpu.work));
  *graph = (GpuGraph *)ready;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_replay(GpuGraph *graph) {
  PetscFunctionBeginUser;
  CudaCall(cudaGraphLaunch((cudaGraphExec_t)graph, gpu.work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gpu_graph_destroy(GpuGraph *graph) {
  PetscFunctionBeginUser;
  CudaCall(cudaGraphExecDestroy((cudaGraphExec_t)graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}
