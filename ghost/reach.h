/* Lets a rank reach any entries of another layout's vectors, which it names by their global numbers. */
#pragma once
#include "ghost/vector.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  GhostLayout layout;   /* the other layout's owned entries, then the wanted ones of other ranks */
  GhostedVector staged; /* without entries if this rank exchanges nothing */
} Reach;

/* Collective. Global numbers count the owned entries of `source`, rank by rank. `local` gets the place of each wanted
 * one in the reach's layout. Negative numbers stay as they are. */
PetscErrorCode reach_create(const GhostLayout *source, size_t count, const PetscInt *wanted, int32_t *local,
                            Reach *reach);
PetscErrorCode reach_destroy(Reach *reach);

static inline bool is_local(const GhostLayout *layout) { return layout->pattern.neighbor_count == 0; }

/* Collective. Makes reach_entries hold the vector's values. */
PetscErrorCode reach_fetch(Reach *reach, const GhostedVector *vector);
/* Collective. The vector's owned entries become the sums of what all ranks have in reach_entries. */
PetscErrorCode reach_deliver(Reach *reach, GhostedVector *vector);

static inline void *reach_entries(const Reach *reach, const GhostedVector *vector) {
  return is_local(&reach->layout) ? vector->entries : reach->staged.entries;
}
