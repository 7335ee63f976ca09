/* Creates, adapts and partitions forests. forest_2d.c and forest_3d.c both include this. It uses p4est's 2D names,
 * which p4est_to_p8est.h turns into the 3D ones. */
#include "partition/forest.h"

/* A forest and those adapted from it share one connectivity, which their user_pointer points to. */
typedef struct {
  p4est_connectivity_t connectivity;
  int users;
} SharedConnectivity;

/* The connectivity borrows the coarse mesh's arrays. Only tree_to_face is copied, since ghost_layer changes it. */
static SharedConnectivity *share_connectivity(const CoarseMesh *coarse) {
  const size_t faces = (size_t)coarse->tree_count * P4EST_FACES;
  const Junctions *corners = &coarse->corners;
  SharedConnectivity *shared = P4EST_ALLOC(SharedConnectivity, 1);
  shared->users = 1;
  shared->connectivity =
      (p4est_connectivity_t){.num_vertices = coarse->vertex_count,
                             .num_trees = coarse->tree_count,
                             .num_corners = corners->count,
                             .vertices = coarse->vertices,
                             .tree_to_vertex = coarse->tree_vertices,
                             .tree_to_tree = coarse->face_neighbors,
                             .tree_to_face = memcpy(P4EST_ALLOC(int8_t, faces), coarse->neighbor_faces, faces),
#ifdef P4_TO_P8
                             .num_edges = coarse->edges.count,
                             .tree_to_edge = coarse->edges.count ? coarse->edges.of_tree : NULL,
                             .ett_offset = coarse->edges.start,
                             .edge_to_tree = coarse->edges.trees,
                             .edge_to_edge = coarse->edges.positions,
#endif
                             .tree_to_corner = corners->count ? corners->of_tree : NULL,
                             .ctt_offset = corners->start,
                             .corner_to_tree = corners->trees,
                             .corner_to_corner = corners->positions};
  return shared;
}

static Cell cell_of(p4est_topidx_t tree, const p4est_quadrant_t *quadrant) {
  const int shift = P4EST_MAXLEVEL - quadrant->level;
  Cell cell = {tree, quadrant->level, quadrant->level, {quadrant->x >> shift, quadrant->y >> shift, 0}};
#ifdef P4_TO_P8
  cell.at[2] = quadrant->z >> shift;
#endif
  return cell;
}

static void take_forest(Mesh *mesh, p4est_t *forest) {
  mesh->forest = (Forest *)forest;
  mesh->cell_count = forest->local_num_quadrants;
  mesh->first_cell = forest->global_first_quadrant[forest->mpirank];
  mesh->global_cell_count = forest->global_num_quadrants;
}

static PetscErrorCode list_cells(Mesh *mesh, p4est_t *forest) {
  PetscFunctionBeginUser;
  take_forest(mesh, forest);
  PetscCall(PetscMalloc1(mesh->cell_count, &mesh->cells));
  Cell *next = mesh->cells;
  for (p4est_topidx_t t = forest->first_local_tree; t <= forest->last_local_tree; t++) {
    sc_array_t *quadrants = &p4est_tree_array_index(forest->trees, t)->quadrants;
    for (size_t q = 0; q < quadrants->elem_count; q++) *next++ = cell_of(t, p4est_quadrant_array_index(quadrants, q));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With fewer blocks than this for each rank, a partition into whole blocks would be too uneven. */
enum { BLOCKS_PER_RANK = 128 };

static int always_refine(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *quadrant) {
  (void)forest, (void)tree, (void)quadrant;
  return true;
}

static PetscErrorCode create(Mesh *mesh, int level) {
  PetscFunctionBeginUser;
  SharedConnectivity *shared = share_connectivity(mesh->coarse);
  int ranks, start = PetscMax(0, level - BLOCK_LEVELS);
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  while (start < level && ldexp(mesh->coarse->tree_count, P4EST_DIM * start) < (double)BLOCKS_PER_RANK * ranks) start++;
  p4est_t *forest = p4est_new_ext(mesh->comm, &shared->connectivity, 0, start, 1, 0, NULL, shared);
  p4est_refine_ext(forest, 1, level, always_refine, NULL, NULL);
  if (start == level && level > 0) p4est_partition_ext(forest, 1, NULL); /* so that no family is split */
  PetscCall(list_cells(mesh, forest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore(Mesh *mesh) {
  PetscFunctionBeginUser;
  const int32_t trees = mesh->coarse->tree_count;
  int ranks;
  int64_t *rank_firsts, *tree_firsts;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  PetscCall(PetscCalloc2(ranks + 1, &rank_firsts, trees + 1, &tree_firsts));
  sc_array_t *numbers = sc_array_new_count(sizeof(p4est_qcoord_t), (size_t)mesh->cell_count * (P4EST_DIM + 1));
  p4est_qcoord_t *next = (p4est_qcoord_t *)numbers->array;
  for (int32_t c = 0; c < mesh->cell_count; c++) {
    const Cell *cell = &mesh->cells[c];
    for (int d = 0; d < P4EST_DIM; d++) *next++ = cell->at[d] << (P4EST_MAXLEVEL - cell->level);
    *next++ = cell->level;
    tree_firsts[cell->tree + 1]++;
  }
  PetscCallMPI(
      MPI_Allgather(&(int64_t){mesh->cell_count}, 1, MPI_INT64_T, rank_firsts + 1, 1, MPI_INT64_T, mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tree_firsts, trees + 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  for (int rank = 0; rank < ranks; rank++) rank_firsts[rank + 1] += rank_firsts[rank];
  for (int32_t tree = 0; tree < trees; tree++) tree_firsts[tree + 1] += tree_firsts[tree];
  SharedConnectivity *shared = share_connectivity(mesh->coarse);
  take_forest(mesh, p4est_inflate(mesh->comm, &shared->connectivity, rank_firsts, tree_firsts, numbers, NULL, shared));
  sc_array_destroy(numbers);
  PetscCall(PetscFree2(rank_firsts, tree_firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void destroy(Forest *forest) {
  SharedConnectivity *shared = ((p4est_t *)forest)->user_pointer;
  p4est_destroy((p4est_t *)forest);
  if (--shared->users > 0) return;
  P4EST_FREE(shared->connectivity.tree_to_face);
  P4EST_FREE(shared);
}

static void clear_mark(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *quadrant) {
  (void)forest, (void)tree;
  quadrant->p.user_int = MARK_KEEP;
}

static int is_to_be_refined(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *quadrant) {
  (void)forest, (void)tree;
  return quadrant->p.user_int == MARK_REFINE;
}

static int is_to_be_coarsened(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *family[]) {
  (void)forest, (void)tree;
  for (int k = 0; k < P4EST_CHILDREN; k++)
    if (family[k]->p.user_int != MARK_COARSEN) return false;
  return true;
}

static PetscErrorCode trace_origins(const Mesh *mesh, Mesh *adapted, int32_t **origins) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(adapted->cell_count, origins));
  const int family = 1 << mesh->dim;
  for (int32_t c = 0, origin = 0; c < adapted->cell_count; c++) {
    Cell *cell = &adapted->cells[c];
    const Cell *old = &mesh->cells[origin];
    (*origins)[c] = origin;
    cell->initial_level = old->initial_level;
    if (cell->level < old->level)
      origin += family;
    else if (cell->level == old->level || cell_child_number(cell) == family - 1)
      origin++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode adapt(const Mesh *mesh, const uint8_t *marks, Mesh *adapted, int32_t **origins) {
  PetscFunctionBeginUser;
  p4est_t *forest = p4est_copy((p4est_t *)mesh->forest, 0);
  ((SharedConnectivity *)forest->user_pointer)->users++;
  for (p4est_topidx_t t = forest->first_local_tree; t <= forest->last_local_tree; t++) {
    sc_array_t *quadrants = &p4est_tree_array_index(forest->trees, t)->quadrants;
    for (size_t q = 0; q < quadrants->elem_count; q++) p4est_quadrant_array_index(quadrants, q)->p.user_int = *marks++;
  }
  p4est_coarsen(forest, 0, is_to_be_coarsened, clear_mark);
  p4est_refine(forest, 0, is_to_be_refined, clear_mark);
  /* A mesh in which every family was coarsened is still balanced. Skipping the call also protects a pinched mesh, which
   * p4est cannot balance. */
  if (forest->global_num_quadrants * P4EST_CHILDREN != mesh->global_cell_count)
    p4est_balance(forest, P4EST_CONNECT_FULL, NULL);
  PetscCall(list_cells(adapted, forest));
  PetscCall(trace_origins(mesh, adapted, origins));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_firsts(const p4est_t *forest, int64_t **firsts) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(forest->mpisize + 1, firsts));
  PetscCall(PetscArraycpy(*firsts, forest->global_first_quadrant, forest->mpisize + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode partition_onto(Mesh *mesh, int ranks, CellMigration *migration) {
  PetscFunctionBeginUser;
  p4est_t *forest = (p4est_t *)mesh->forest;
  p4est_locidx_t *shares;
  PetscCall(copy_firsts(forest, &migration->old_firsts));
  PetscCall(PetscCalloc1(forest->mpisize, &shares));
  const int64_t count = forest->global_num_quadrants;
  for (int rank = 0; rank < ranks; rank++)
    shares[rank] = (p4est_locidx_t)(count * (rank + 1) / ranks - count * rank / ranks);
  if (ranks > 1) p4est_partition_for_coarsening(forest, shares);
  if (forest->mpisize > 1) p4est_partition_given(forest, shares);
  take_forest(mesh, forest);
  PetscCall(copy_firsts(forest, &migration->new_firsts));
  PetscCall(PetscFree(shares));
  PetscFunctionReturn(PETSC_SUCCESS);
}
