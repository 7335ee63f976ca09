/* Numbers the nodes of a forest. forest_2d.c and forest_3d.c both include this; it uses p4est's 2D names. */
#include "host/huge_pages.h"
#include "partition/forest.h"

/* The highest degrees of a block: for p4est, and for a whole tree. */
enum { MAX_BLOCK_DEGREE = 12, MAX_TREE_DEGREE = 1024 };

static int always_coarsen(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *family[]) {
  (void)forest, (void)tree, (void)family;
  return true;
}

/* If one rank owns a whole tree, p4est looks for no ghosts beside that tree's boundary faces. It then misses trees that
 * touch only an edge or a corner of such a face. Joining each such face to itself, flipped, makes p4est look there, and
 * adds no false ghost. */
static p4est_ghost_t *ghost_layer(const Mesh *mesh, p4est_t *forest) {
  if (!mesh->coarse->is_pinched) return p4est_ghost_new(forest, P4EST_CONNECT_FULL);
  int8_t *faces = forest->connectivity->tree_to_face;
  for (p4est_topidx_t tree = forest->first_local_tree; tree <= forest->last_local_tree; tree++) {
    int owned_ends[2];
    p4est_comm_tree_info(forest, tree, owned_ends, NULL, NULL, NULL);
    for (int face = 0; face < P4EST_FACES && owned_ends[0] && owned_ends[1]; face++)
      if (is_boundary(mesh->coarse, tree, face)) faces[(size_t)tree * P4EST_FACES + face] += P4EST_FACES;
  }
  p4est_ghost_t *ghost = p4est_ghost_new(forest, P4EST_CONNECT_FULL);
  memcpy(faces, mesh->coarse->neighbor_faces, (size_t)mesh->coarse->tree_count * P4EST_FACES);
  return ghost;
}

/* In 2D p4est names a hanging side by its normal; the mask names it as the edge along the other direction. */
static uint16_t mask_of_code(unsigned code) {
  return (uint16_t)(P4EST_DIM == 3 ? code : (code & 3) | (code >> 3 & 1) << 6 | (code >> 2 & 1) << 7);
}

static PetscErrorCode list_masks(const p4est_lnodes_t *lnodes, uint16_t **masks) {
  PetscFunctionBeginUser;
  for (p4est_locidx_t cell = 0; cell < lnodes->num_local_elements; cell++) {
    if (!lnodes->face_code[cell]) continue;
    if (!*masks) PetscCall(PetscCalloc1(lnodes->num_local_elements, masks));
    (*masks)[cell] = mask_of_code((unsigned)lnodes->face_code[cell]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. How many levels above the cells the blocks are. It is 0 unless the mesh is uniform and every rank begins
 * with a whole block. Whole trees are numbered fastest. */
static PetscErrorCode count_block_levels(const Mesh *mesh, int degree, int *levels) {
  PetscFunctionBeginUser;
  enum { SHALLOWEST, MINUS_DEEPEST, WHOLE_BLOCKS, WHOLE_TREES, LIMITS };
  int least[LIMITS] = {P4EST_MAXLEVEL, 0, BLOCK_LEVELS, true};
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    least[SHALLOWEST] = PetscMin(least[SHALLOWEST], mesh->cells[cell].level);
    least[MINUS_DEEPEST] = PetscMin(least[MINUS_DEEPEST], -mesh->cells[cell].level);
  }
  while (degree << least[WHOLE_BLOCKS] > MAX_BLOCK_DEGREE || mesh->first_cell % (1 << P4EST_DIM * least[WHOLE_BLOCKS]))
    least[WHOLE_BLOCKS]--;
  for (int d = 0; d < P4EST_DIM && mesh->cell_count > 0; d++) least[WHOLE_TREES] &= mesh->cells[0].at[d] == 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LIMITS, MPI_INT, MPI_MIN, mesh->comm));
  if (least[WHOLE_TREES] && (int64_t)degree << least[SHALLOWEST] <= MAX_TREE_DEGREE)
    least[WHOLE_BLOCKS] = least[SHALLOWEST];
  *levels = least[SHALLOWEST] == -least[MINUS_DEEPEST] ? PetscMin(least[SHALLOWEST], least[WHOLE_BLOCKS]) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Replaces the blocks' lists of nodes by those of their cells. */
static PetscErrorCode split_blocks(const Mesh *mesh, int levels, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  const int degree = nodes->degree >> levels, width = nodes->degree + 1, depth = P4EST_DIM == 3 ? degree + 1 : 1;
  const size_t per_cell = (size_t)(degree + 1) * (degree + 1) * depth,
               per_block = (size_t)width * width * (P4EST_DIM == 3 ? width : 1);
  int32_t *of_cells;
  PetscCall(CallocLarge(per_cell * mesh->cell_count, &of_cells));
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t *first = &nodes->cell_nodes[(size_t)(cell >> P4EST_DIM * levels) * per_block];
    for (int d = 0, stride = degree; d < P4EST_DIM; d++, stride *= width)
      first += stride * (mesh->cells[cell].at[d] % (1 << levels));
    int32_t *next = &of_cells[cell * per_cell];
    for (int k = 0; k < depth; k++)
      for (int j = 0; j <= degree; j++)
        for (int i = 0; i <= degree; i++) *next++ = first[(k * width + j) * width + i];
  }
  PetscCall(PetscFree(nodes->cell_nodes));
  nodes->cell_nodes = of_cells;
  nodes->degree = degree;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_sharers(const p4est_lnodes_t *lnodes, int own_rank, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  const size_t count = lnodes->sharers->elem_count;
  size_t total = 0;
  for (size_t s = 0; s < count; s++)
    total += (size_t)p4est_lnodes_rank_array_index(lnodes->sharers, s)->shared_mine_count;
  PetscCall(PetscMalloc1(count, &nodes->neighbors));
  PetscCall(PetscMalloc1(total, &nodes->exports));
  int32_t *next = nodes->exports;
  for (size_t s = 0; s < count; s++) {
    const p4est_lnodes_rank_t *sharer = p4est_lnodes_rank_array_index(lnodes->sharers, s);
    if (sharer->rank == own_rank) continue;
    nodes->neighbors[nodes->neighbor_count++] =
        (NodeNeighbor){sharer->rank, sharer->owned_offset, sharer->owned_count, sharer->shared_mine_count, next};
    for (p4est_locidx_t k = 0; k < sharer->shared_mine_count; k++)
      *next++ = ((const p4est_locidx_t *)sharer->shared_nodes.array)[sharer->shared_mine_offset + k];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode number_blocks(const Mesh *mesh, p4est_t *blocks, int degree, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  p4est_ghost_t *ghost = ghost_layer(mesh, blocks);
  p4est_lnodes_t *lnodes = p4est_lnodes_new(blocks, ghost, degree);
  p4est_ghost_destroy(ghost);
  *nodes = (ForestNodes){.degree = degree, .owned_count = lnodes->owned_count, .local_count = lnodes->num_local_nodes};
  const size_t entries = (size_t)lnodes->num_local_elements * lnodes->vnodes;
  PetscCall(PetscMalloc1(entries, &nodes->cell_nodes));
  PetscCall(PetscArraycpy(nodes->cell_nodes, lnodes->element_nodes, entries));
  PetscCall(list_masks(lnodes, &nodes->masks));
  PetscCall(list_sharers(lnodes, blocks->mpirank, nodes));
  p4est_lnodes_destroy(lnodes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode number_nodes(const Mesh *mesh, int degree, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  int levels;
  PetscCall(count_block_levels(mesh, degree, &levels));
  p4est_t *blocks = (p4est_t *)mesh->forest;
  if (mesh->global_cell_count >> P4EST_DIM * levels == mesh->coarse->tree_count) {
    int64_t *first_trees;
    PetscCall(PetscMalloc1(blocks->mpisize + 1, &first_trees));
    for (int rank = 0; rank <= blocks->mpisize; rank++)
      first_trees[rank] = blocks->global_first_quadrant[rank] >> P4EST_DIM * levels;
    PetscCall(number_tree_nodes(mesh, first_trees, degree << levels, nodes));
    PetscCall(PetscFree(first_trees));
  } else {
    if (levels) blocks = p4est_copy(blocks, 0);
    for (int level = 0; level < levels; level++) p4est_coarsen(blocks, 0, always_coarsen, NULL);
    PetscCall(number_blocks(mesh, blocks, degree << levels, nodes));
    if (levels) p4est_destroy(blocks);
  }
  if (levels) PetscCall(split_blocks(mesh, levels, nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
