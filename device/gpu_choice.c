#include "device/gpu_choice.h"
#include <string.h>

static bool same_gpu(const char *a, const char *b) { return memcmp(a, b, GPU_ID_BYTES) == 0; }

static int count_takers(int ranks, const VisibleGpus *visible, const int *taken, const char *id) {
  int count = 0;
  for (int rank = 0; rank < ranks; rank++) count += same_gpu(visible[rank].ids[taken[rank]], id);
  return count;
}

GpuChoice choose_gpu(int ranks, const VisibleGpus *visible, int rank, int *taken) {
  for (int next = 0; next < ranks; next++) {
    for (int index = 0, fewest = ranks; index < visible[next].count; index++) {
      const int takers = count_takers(next, visible, taken, visible[next].ids[index]);
      if (takers >= fewest) continue;
      fewest = takers;
      taken[next] = index;
    }
  }
  const VisibleGpus *mine = &visible[rank];
  int seen_takers = 0;
  for (int index = 0; index < mine->count; index++)
    seen_takers += count_takers(ranks, visible, taken, mine->ids[index]);
  return (GpuChoice){taken[rank], count_takers(ranks, visible, taken, mine->ids[taken[rank]]), seen_takers >= ranks};
}
