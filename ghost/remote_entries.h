/* Lets a rank read, and add to, any entries of a distributed vector, which it names by their global numbers. */
#pragma once
#include "ghost/vector.h"

/* It holds a pointer to its own layout, so it must not be moved. */
typedef struct {
  GhostLayout layout;   /* the source's owned entries, then the wanted entries of other ranks as ghosts */
  GhostedVector staged; /* not allocated if this rank exchanges nothing */
} RemoteEntries;

/* Collective. Global numbers count the owned entries of `source`, rank by rank. local[i] becomes the index of wanted[i]
 * in remote_entries_array. Negative numbers are passed through. */
PetscErrorCode remote_entries_create(const GhostLayout *source, size_t count, const PetscInt *wanted, int32_t *local,
                                     RemoteEntries *remote);
PetscErrorCode remote_entries_destroy(RemoteEntries *remote);

static inline bool has_no_neighbors(const GhostLayout *layout) { return layout->pattern.neighbor_count == 0; }

/* Collective. Afterwards remote_entries_array holds the vector's values. */
PetscErrorCode remote_entries_gather(RemoteEntries *remote, const GhostedVector *vector);
/* Collective. Sets each owned entry of the vector to the sum of what all ranks hold for it in remote_entries_array. */
PetscErrorCode remote_entries_sum(RemoteEntries *remote, GhostedVector *vector);

static inline void *remote_entries_array(const RemoteEntries *remote, const GhostedVector *vector) {
  return has_no_neighbors(&remote->layout) ? vector->entries : remote->staged.entries;
}
