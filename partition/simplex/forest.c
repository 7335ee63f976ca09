/* Creates, refines and partitions a mesh of simplices. Its array of cells is all that there is to it.
 *
 * Refinement keeps the mesh conforming: a cell is bisected for as long as one of its edges has been halved by another.
 * The result is the coarsest such mesh, so it does not depend on the order of the work or on the ranks. */
#include "partition/forest.h"
#include "partition/simplex/points.h"

static int64_t share_start(int64_t count, int rank, int ranks) { return count * PetscMin(rank, ranks) / ranks; }

/* From the number of cells on each rank. */
static PetscErrorCode count_cells(Mesh *mesh) {
  PetscFunctionBeginUser;
  const int64_t count = mesh->cell_count;
  PetscCallMPI(MPI_Scan(&count, &mesh->first_cell, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  PetscCallMPI(MPI_Allreduce(&count, &mesh->global_cell_count, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  mesh->first_cell -= count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_share(Mesh *mesh, int ranks) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &rank));
  mesh->first_cell = share_start(mesh->global_cell_count, rank, ranks);
  mesh->cell_count = (int32_t)(share_start(mesh->global_cell_count, rank + 1, ranks) - mesh->first_cell);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create(Mesh *mesh, int level) {
  PetscFunctionBeginUser;
  const int bisections = mesh->dim * level;
  int ranks;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  mesh->global_cell_count = (int64_t)mesh->coarse->tree_count << bisections;
  PetscCall(take_share(mesh, ranks));
  PetscCall(PetscMalloc1(mesh->cell_count, &mesh->cells));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int64_t number = mesh->first_cell + cell, tree = number >> bisections;
    mesh->cells[cell] = cell_on_path((Cell){.tree = (int32_t)tree, .initial_level = (int16_t)bisections}, bisections,
                                     number - (tree << bisections));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode partition_onto(Mesh *mesh, int ranks, CellMigration *migration) {
  PetscFunctionBeginUser;
  int size;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &size));
  PetscCall(PetscMalloc1(size + 1, &migration->old_firsts));
  PetscCall(PetscMalloc1(size + 1, &migration->new_firsts));
  PetscCallMPI(MPI_Allgather(&mesh->first_cell, 1, MPI_INT64_T, migration->old_firsts, 1, MPI_INT64_T, mesh->comm));
  migration->old_firsts[size] = mesh->global_cell_count;
  for (int rank = 0; rank <= size; rank++)
    migration->new_firsts[rank] = share_start(mesh->global_cell_count, rank, ranks);
  PetscCall(take_share(mesh, ranks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A new vertex, with a junction that every tree around it has. */
typedef struct {
  PointKey key;
  int32_t junction;
} Midpoint;

typedef struct {
  const Mesh *mesh;
  PointTable midpoints;
  int sweep;
  int *last_changes; /* [junction]: the latest sweep that made a midpoint beside it */
  int news_count, news_capacity;
  Midpoint *news; /* those that other ranks may need and have not had yet */

  Mesh *refined; /* NULL until the last sweep, which lists the cells */
  int32_t capacity, *origins;
} Refiner;

static TreePoint midpoint_of(int32_t tree, const Simplex *simplex, int a, int b) {
  int weights[4] = {0};
  weights[a] = weights[b] = 1;
  return point_in_simplex(tree, simplex, weights);
}

static const int32_t *junctions_of(const Mesh *mesh, int32_t tree) {
  return &mesh->coarse->corners.of_tree[(size_t)tree * (mesh->dim + 1)];
}

static bool has_halved_edge(const Refiner *refiner, int32_t tree, const Simplex *simplex) {
  for (int b = 1; b <= simplex->dim; b++)
    for (int a = 0; a < b; a++) {
      const TreePoint point = midpoint_of(tree, simplex, a, b);
      if (point_table_find(&refiner->midpoints, key_of_point(refiner->mesh->coarse, &point)) >= 0) return true;
    }
  return false;
}

static PetscErrorCode add_midpoint(Refiner *refiner, Midpoint midpoint, bool is_news) {
  PetscFunctionBeginUser;
  const int32_t next = refiner->midpoints.count;
  int32_t number = 0;
  PetscCall(point_table_insert(&refiner->midpoints, midpoint.key, &number));
  if (number == next) refiner->last_changes[midpoint.junction] = refiner->sweep;
  if (number != next || !is_news) PetscFunctionReturn(PETSC_SUCCESS);
  if (refiner->news_count == refiner->news_capacity)
    PetscCall(PetscRealloc((size_t)(refiner->news_capacity = 2 * refiner->news_capacity + 64) * sizeof midpoint,
                           &refiner->news));
  refiner->news[refiner->news_count++] = midpoint;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_cell(Refiner *refiner, int32_t origin, Cell cell) {
  PetscFunctionBeginUser;
  Mesh *refined = refiner->refined;
  if (refined->cell_count == refiner->capacity) {
    PetscCheck(refiner->capacity < 1 << 30, PETSC_COMM_SELF, PETSC_ERR_SUP,
               "a rank has more than 2^30 cells; use more ranks");
    refiner->capacity = PetscMax(64, 2 * refiner->capacity);
    PetscCall(PetscRealloc((size_t)refiner->capacity * sizeof cell, &refined->cells));
    PetscCall(PetscRealloc((size_t)refiner->capacity * sizeof origin, &refiner->origins));
  }
  refiner->origins[refined->cell_count] = origin;
  refined->cells[refined->cell_count++] = cell;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Bisects a descendant of the cell `origin` at least `times` times, and on until no midpoint hangs on it. */
static PetscErrorCode bisect_as_needed(Refiner *refiner, int32_t origin, Cell cell, const Simplex *simplex, int times) {
  PetscFunctionBeginUser;
  const Mesh *mesh = refiner->mesh;
  if (times <= 0 && !has_halved_edge(refiner, cell.tree, simplex))
    PetscFunctionReturn(refiner->refined ? list_cell(refiner, origin, cell) : PETSC_SUCCESS);
  const TreePoint point = midpoint_of(cell.tree, simplex, simplex->marking.ends[0], simplex->marking.ends[1]);
  int corner = 0;
  while (!point.weights[corner]) corner++;
  PetscCall(add_midpoint(refiner, (Midpoint){key_of_point(mesh->coarse, &point), junctions_of(mesh, cell.tree)[corner]},
                         may_be_shared(mesh, &point)));
  for (int child = 0; child < 2; child++) {
    const Simplex half = bisect_simplex(simplex, child);
    PetscCall(bisect_as_needed(refiner, origin, cell_on_path(cell, cell.level + 1, 2 * cell_path(&cell) + child), &half,
                               times - 1));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Visits the cells beside the midpoints that were made in the sweep `since` or later. The first sweep is number 1. */
static PetscErrorCode sweep_cells(Refiner *refiner, const uint8_t *marks, int since) {
  PetscFunctionBeginUser;
  const Mesh *mesh = refiner->mesh;
  for (int32_t origin = 0; origin < mesh->cell_count; origin++) {
    const Cell cell = mesh->cells[origin];
    const int times = marks[origin] == MARK_REFINE ? mesh->dim : 0;
    bool may_change = times > 0 && refiner->sweep == 1;
    for (int k = 0; k <= mesh->dim; k++) may_change |= refiner->last_changes[junctions_of(mesh, cell.tree)[k]] >= since;
    if (!may_change && refiner->refined) PetscCall(list_cell(refiner, origin, cell));
    if (!may_change) continue;
    const Simplex simplex = simplex_of_cell(mesh->coarse, &cell);
    PetscCall(bisect_as_needed(refiner, origin, cell, &simplex, times));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode spread_news(Refiner *refiner) {
  PetscFunctionBeginUser;
  enum { WIDTH = sizeof(Midpoint) / sizeof(int32_t) };
  MPI_Comm comm = refiner->mesh->comm;
  const int own = WIDTH * refiner->news_count;
  int ranks, *counts, *start;
  Midpoint *all;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscCalloc2(ranks, &counts, ranks + 1, &start));
  PetscCallMPI(MPI_Allgather(&own, 1, MPI_INT, counts, 1, MPI_INT, comm));
  for (int r = 0; r < ranks; r++) start[r + 1] = start[r] + counts[r];
  PetscCall(PetscMalloc1(start[ranks] / WIDTH + 1, &all));
  PetscCallMPI(MPI_Allgatherv(refiner->news, own, MPI_INT32_T, all, counts, start, MPI_INT32_T, comm));
  for (int k = 0; k < start[ranks] / WIDTH; k++) PetscCall(add_midpoint(refiner, all[k], false));
  refiner->news_count = 0;
  PetscCall(PetscFree2(counts, start));
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode adapt(const Mesh *mesh, const uint8_t *marks, Mesh *adapted, int32_t **origins) {
  PetscFunctionBeginUser;
  Refiner refiner = {.mesh = mesh};
  PetscCall(PetscCalloc1(mesh->coarse->corners.count, &refiner.last_changes));
  for (bool has_grown = true; has_grown;) {
    const int32_t before = refiner.midpoints.count;
    refiner.sweep++;
    PetscCall(sweep_cells(&refiner, marks, PetscMax(1, refiner.sweep - 1)));
    PetscCall(spread_news(&refiner));
    has_grown = refiner.midpoints.count > before;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_grown, 1, MPI_C_BOOL, MPI_LOR, mesh->comm));
  }
  refiner.refined = adapted;
  PetscCall(sweep_cells(&refiner, marks, 1));
  PetscCall(count_cells(adapted));
  *origins = refiner.origins;
  PetscCall(point_table_destroy(&refiner.midpoints));
  PetscCall(PetscFree(refiner.last_changes));
  PetscCall(PetscFree(refiner.news));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const ForestMethods forest_of_simplices = {
    .create = create, .restore = count_cells, .adapt = adapt, .partition_onto = partition_onto};
