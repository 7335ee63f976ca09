/* How a GPU's thread blocks keep the order of groups/schedule.h. Each block has a flag, which holds the number of the
 * last launch in which the block has written its results. */
#pragma once
#include "device/portable.h"

/* A predecessor has a lower block number, so it is running or done: blocks start in order. */
PORTABLE_INLINE void wait_for_block(const uint32_t *flags, int32_t predecessor, uint32_t launch) {
  DEVICE_ASSERT(predecessor < blockIdx.x);
  uint32_t finished;
  do asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(finished) : "l"(flags + predecessor) : "memory");
  while (finished != launch);
}

/* All threads call this, after a barrier that follows their last write. `flags` is NULL if the order is free. */
PORTABLE_INLINE void announce_block(uint32_t *flags, uint32_t launch) {
  if (threadIdx.x == 0 && flags)
    asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(flags + blockIdx.x), "r"(launch) : "memory");
}
