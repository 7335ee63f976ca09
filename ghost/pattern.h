/* Which entries of a distributed vector this rank shares with which neighbors. */
#pragma once
#include <stdint.h>

/* The arrays are on the host. */
typedef struct {
  int32_t owned_count, ghost_count;
  int neighbor_count;
  const int *neighbor_ranks;     /* ascending */
  const int32_t *ghost_start;    /* neighbor n owns ghosts ghost_start[n] .. ghost_start[n + 1], counted from 0 */
  const int32_t *export_start;   /* neighbor n needs export_entries[export_start[n] .. export_start[n + 1]] */
  const int32_t *export_entries; /* owned entries, in the order of the neighbor's ghosts */
} GhostPattern;
