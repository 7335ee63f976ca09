#include "ghost/remote_entries.h"
#include "ghost/exchange.h"
#include <petscsf.h>

/* The ranks at one end of the edges of a PetscSF (a star forest), each with its range of `entries`. */
typedef struct {
#if PETSC_VERSION_GE(3, 22, 0)
  PetscMPIInt count;
#else
  PetscInt count;
#endif
  const PetscMPIInt *ranks;
  const PetscInt *start, *entries;
} RankLists;

static int find_rank(const RankLists *ends, int rank) {
  for (int k = 0; k < ends->count; k++)
    if (ends->ranks[k] == rank) return k;
  return -1;
}

static PetscErrorCode layout_of_star_forest(const GhostLayout *source, PetscSF forest, int32_t ghosts,
                                            GhostLayout *layout) {
  PetscFunctionBeginUser;
  RankLists owners, users;
  PetscCall(PetscSFGetRootRanks(forest, &owners.count, &owners.ranks, &owners.start, NULL, NULL));
  PetscCall(PetscSFGetLeafRanks(forest, &users.count, &users.ranks, &users.start, &users.entries));
  PetscInt count = owners.count + users.count;
  int *ranks;
  int32_t *ghost_start, *export_start, *exports;
  PetscCall(PetscCalloc4(count, &ranks, count + 1, &ghost_start, count + 1, &export_start, users.start[users.count],
                         &exports));
  for (int k = 0; k < count; k++) ranks[k] = k < owners.count ? owners.ranks[k] : users.ranks[k - owners.count];
  PetscCall(PetscSortRemoveDupsMPIInt(&count, ranks));
  for (int n = 0; n < count; n++) {
    const int owner = find_rank(&owners, ranks[n]), user = find_rank(&users, ranks[n]);
    ghost_start[n + 1] = ghost_start[n] + (owner < 0 ? 0 : (int32_t)(owners.start[owner + 1] - owners.start[owner]));
    export_start[n + 1] = export_start[n];
    for (PetscInt k = user < 0 ? 0 : users.start[user]; user >= 0 && k < users.start[user + 1]; k++)
      exports[export_start[n + 1]++] = (int32_t)users.entries[k];
  }
  const GhostPattern pattern = {
      source->pattern.owned_count, ghosts, (int)count, ranks, ghost_start, export_start, exports};
  PetscCall(ghost_layout_create(source->comm, hardware_of(source), source->precision, pattern, layout));
  PetscCall(PetscFree4(ranks, ghost_start, export_start, exports));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_foreign(PetscInt number, PetscInt first, PetscInt end) {
  return number >= end || (number >= 0 && number < first);
}

static int compare_numbers(const void *a, const void *b) {
  const PetscInt x = *(const PetscInt *)a, y = *(const PetscInt *)b;
  return (x > y) - (x < y);
}

PetscErrorCode remote_entries_create(const GhostLayout *source, size_t count, const PetscInt *wanted, int32_t *local,
                                     RemoteEntries *remote) {
  PetscFunctionBeginUser;
  PetscLayout ownership;
  PetscInt first, end, ghost_count = 0, *ghosts;
  PetscCall(PetscLayoutCreateFromSizes(source->comm, source->pattern.owned_count, PETSC_DECIDE, 1, &ownership));
  PetscCall(PetscLayoutGetRange(ownership, &first, &end));

#pragma omp parallel for reduction(+ : ghost_count)
  for (size_t i = 0; i < count; i++) ghost_count += is_foreign(wanted[i], first, end);
  PetscCall(PetscMalloc1(ghost_count + 1, &ghosts));
  for (size_t i = 0, next = 0; next < (size_t)ghost_count; i++)
    if (is_foreign(wanted[i], first, end)) ghosts[next++] = wanted[i];
  PetscCall(PetscSortRemoveDupsInt(&ghost_count, ghosts));
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) {
    local[i] = (int32_t)(wanted[i] < 0 ? wanted[i] : wanted[i] - first);
    if (!is_foreign(wanted[i], first, end)) continue;
    const PetscInt *ghost = bsearch(&wanted[i], ghosts, (size_t)ghost_count, sizeof *ghosts, compare_numbers);
    local[i] = (int32_t)(end - first + (ghost - ghosts));
  }

  PetscSF forest;
  *remote = (RemoteEntries){0};
  PetscCall(PetscSFCreate(source->comm, &forest));
  PetscCall(PetscSFSetType(forest, PETSCSFBASIC));
  PetscCall(PetscSFSetGraphLayout(forest, ownership, ghost_count, NULL, PETSC_COPY_VALUES, ghosts));
  PetscCall(PetscSFSetUp(forest));
  PetscCall(layout_of_star_forest(source, forest, (int32_t)ghost_count, &remote->layout));
  if (!has_no_neighbors(&remote->layout)) PetscCall(vector_create(&remote->layout, &remote->staged));
  PetscCall(PetscSFDestroy(&forest));
  PetscCall(PetscLayoutDestroy(&ownership));
  PetscCall(PetscFree(ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode remote_entries_destroy(RemoteEntries *remote) {
  PetscFunctionBeginUser;
  PetscCall(vector_destroy(&remote->staged));
  PetscCall(ghost_layout_destroy(&remote->layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode remote_entries_gather(RemoteEntries *remote, const GhostedVector *vector) {
  PetscFunctionBeginUser;
  if (has_no_neighbors(&remote->layout)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(vector_copy(vector, &remote->staged));
  PetscCall(update_ghosts(&remote->staged));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode remote_entries_sum(RemoteEntries *remote, GhostedVector *vector) {
  PetscFunctionBeginUser;
  if (has_no_neighbors(&remote->layout)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(compress_sums(&remote->staged));
  PetscCall(vector_copy(&remote->staged, vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}
