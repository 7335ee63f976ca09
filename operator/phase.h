/* The phases of an apply, which overlap work and communication. Half of the interior elements run while the ghost
 * values arrive. Then come the elements at the rank's border. The other half run while the sums for other ranks are
 * sent. */
#pragma once
#include "ghost/vector.h"
#include "operator/geometry/elements.h"
#include "partition/dofs.h"

static inline GhostPattern ghost_pattern_of(const Dofs *dofs) {
  return (GhostPattern){dofs->owned_count, dofs->ghost_count,  dofs->neighbor_count, dofs->neighbor_ranks,
                        dofs->ghost_start, dofs->export_start, dofs->exports};
}

/* Only the elements of RANK_BORDER touch ghosts. */
typedef enum { INTERIOR_FIRST, RANK_BORDER, INTERIOR_SECOND, PHASE_COUNT } Phase;

static inline Phase phase_of(const Elements *elements, int32_t element, const GhostPattern *pattern) {
  const int count = dofs_per_element(elements);
  for (int node = 0; pattern->ghost_count > 0 && node < count; node++)
    if (elements->dofs[(size_t)element * count + node] * components_of(elements) >= pattern->owned_count)
      return RANK_BORDER;
  return pattern->neighbor_count > 0 && element >= elements->count / 2 ? INTERIOR_SECOND : INTERIOR_FIRST;
}
