/* Which GPU each rank of a node takes, however the launcher has shown or hidden them. */
#pragma once
#include <stdbool.h>

enum { MOST_VISIBLE_GPUS = 32, GPU_ID_BYTES = 16 };

/* What one rank sees, in its own order. A GPU has the same ID for all ranks. */
typedef struct {
  int count;
  char ids[MOST_VISIBLE_GPUS][GPU_ID_BYTES];
} VisibleGpus;

typedef struct {
  int index;           /* among those that the rank sees */
  int ranks_on_gpu;    /* this one included */
  bool sees_all_taken; /* if not, CUDA IPC to some ranks fails */
} GpuChoice;

/* The ranks choose in turn. Each takes the first of its visible GPUs that the fewest ranks have taken so far. Every
 * rank must see at least one. `taken` gets the index that each rank chose. */
GpuChoice choose_gpu(int ranks, const VisibleGpus *visible, int rank, int *taken);
