/* Lets a rank reach any entries of another layout's vectors, which it names by their global numbers. */
#pragma once
#include "ghost/vector.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  GhostLayout layout;   /* the other layout's owned entries, then the wanted ones of other ranks */
  GhostedVector staged; /* without entries if this rank exchanges nothing */
} RemoteEntries;

/* Collective. Global numbers count the owned entries of `source`, rank by rank. `local` gets the place of each wanted
 * one in the reach's layout. Negative numbers stay as they are. */
PetscErrorCode remote_entries_create(const GhostLayout *source, size_t count, const PetscInt *wanted, int32_t *local,
                                     RemoteEntries *remote);
PetscErrorCode remote_entries_destroy(RemoteEntries *remote);

static inline bool has_no_neighbors(const GhostLayout *layout) { return layout->pattern.neighbor_count == 0; }

/* Collective. Makes remote_entries_array hold the vector's values. */
PetscErrorCode remote_entries_gather(RemoteEntries *remote, const GhostedVector *vector);
/* Collective. The vector's owned entries become the sums of what all ranks have in remote_entries_array. */
PetscErrorCode remote_entries_sum(RemoteEntries *remote, GhostedVector *vector);

static inline void *remote_entries_array(const RemoteEntries *remote, const GhostedVector *vector) {
  return has_no_neighbors(&remote->layout) ? vector->entries : remote->staged.entries;
}
