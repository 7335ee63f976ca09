/* The numbering of a lower degree, as a subset of the nodes of a higher one. The subset is symmetric, so all cells and
 * ranks that share a node agree on whether to keep it, whatever their orientation. */
#include "host/huge_pages.h"
#include "host/prefix_sums.h"
#include "partition/dofs.h"
#include "partition/simplex/numbering.h"

enum { MAX_LOWER_NODES = 5 * 5 * 5 };

static int kept_node(int degree, int lower_degree, int i) {
  if (2 * i == lower_degree) return degree / 2;
  return 2 * i < lower_degree ? i : degree - (lower_degree - i);
}

static int list_kept_nodes(CellType type, int degree, int lower_degree, int kept[MAX_LOWER_NODES]) {
  const int count = node_count(type, lower_degree);
  for (int node = 0, steps[3] = {0}; node < count; node++, next_node(type, lower_degree, steps)) {
    int higher[3];
    for (int d = 0; d < 3; d++) higher[d] = kept_node(degree, lower_degree, steps[d]);
    kept[node] = node_at_steps(type, degree, higher);
  }
  return count;
}

/* before[i] counts the kept entries before entry i. */
static PetscErrorCode lower_neighbors(const Dofs *dofs, const int32_t *before, Dofs *lower) {
  PetscFunctionBeginUser;
  const int count = lower->neighbor_count = dofs->neighbor_count;
  PetscCall(
      PetscCalloc3(count, &lower->neighbor_ranks, count + 1, &lower->ghost_start, count + 1, &lower->export_start));
  PetscCall(PetscMalloc1(dofs->export_start[count], &lower->exports));
  int32_t exports = 0;
  for (int n = 0; n < count; n++) {
    lower->neighbor_ranks[n] = dofs->neighbor_ranks[n];
    lower->ghost_start[n + 1] = before[dofs->owned_count + dofs->ghost_start[n + 1]] - lower->owned_count;
    for (int32_t k = dofs->export_start[n]; k < dofs->export_start[n + 1]; k++)
      if (before[dofs->exports[k] + 1] > before[dofs->exports[k]]) lower->exports[exports++] = before[dofs->exports[k]];
    lower->export_start[n + 1] = exports;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dofs_lower(const Mesh *mesh, const Dofs *dofs, int degree, int lower_degree, Dofs *lower,
                          int32_t **origins) {
  PetscFunctionBeginUser;
  if (mesh->coarse->is_simplex && degree % lower_degree)
    PetscFunctionReturn(number_lower_simplex_nodes(mesh, dofs, degree, lower_degree, lower, origins));
  int kept[MAX_LOWER_NODES];
  const int per_cell = list_kept_nodes(mesh_type(mesh), degree, lower_degree, kept);
  const size_t entries = (size_t)mesh->cell_count * per_cell;
  const int32_t length = dofs->owned_count + dofs->ghost_count;
  int32_t *before;
  *lower = (Dofs){.per_cell = per_cell};
  PetscCall(CallocLarge(entries, &lower->of_cells));
  PetscCall(CallocLarge((size_t)length + 1, &before));
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (int node = 0; node < per_cell; node++) {
      const int32_t dof = dofs->of_cells[(size_t)cell * dofs->per_cell + kept[node]];
      lower->of_cells[(size_t)cell * per_cell + node] = dof;
#pragma omp atomic write
      before[dof + 1] = 1;
    }
  accumulate((size_t)length + 1, (uint32_t *)before);
#pragma omp parallel for
  for (size_t i = 0; i < entries; i++) lower->of_cells[i] = before[lower->of_cells[i]];
  PetscCall(PetscMalloc1(before[length], origins));
#pragma omp parallel for
  for (int32_t i = 0; i < length; i++)
    if (before[i + 1] > before[i]) (*origins)[before[i]] = i;

  lower->global_count = lower->owned_count = before[dofs->owned_count];
  lower->ghost_count = before[length] - lower->owned_count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &lower->global_count, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  PetscCall(lower_neighbors(dofs, before, lower));
  if (dofs->masks) {
    PetscCall(PetscMalloc1(mesh->cell_count, &lower->masks));
    PetscCall(PetscArraycpy(lower->masks, dofs->masks, mesh->cell_count));
  }
  PetscCall(PetscFree(before));
  PetscFunctionReturn(PETSC_SUCCESS);
}
