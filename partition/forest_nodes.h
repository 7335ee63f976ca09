/* The numbering of nodes for forest_2d.c and forest_3d.c, in p4est's 2D names. */
#include "partition/forest.h"

enum { MAX_BLOCK_DEGREE = 12 };

static int always_coarsen(p4est_t *forest, p4est_topidx_t tree, p4est_quadrant_t *family[]) {
  (void)forest, (void)tree, (void)family;
  return true;
}

/* p4est seeks no ghosts beside the boundary faces of a tree that one rank owns whole, and so misses trees that touch it
 * only at their rim. Joining each such face to itself, flipped, makes it look there, and adds no false ghost. */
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

/* Collective. 0 unless the mesh is uniform and every rank begins with a whole block. */
static PetscErrorCode count_block_levels(const Mesh *mesh, int degree, int *levels) {
  PetscFunctionBeginUser;
  enum { SHALLOWEST, MINUS_DEEPEST, WHOLE_BLOCKS, LIMITS };
  int least[LIMITS] = {P4EST_MAXLEVEL, 0, BLOCK_LEVELS};
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    least[SHALLOWEST] = PetscMin(least[SHALLOWEST], mesh->cells[cell].level);
    least[MINUS_DEEPEST] = PetscMin(least[MINUS_DEEPEST], -mesh->cells[cell].level);
  }
  while (degree << least[WHOLE_BLOCKS] > MAX_BLOCK_DEGREE || mesh->first_cell % (1 << P4EST_DIM * least[WHOLE_BLOCKS]))
    least[WHOLE_BLOCKS]--;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LIMITS, MPI_INT, MPI_MIN, mesh->comm));
  *levels = least[SHALLOWEST] == -least[MINUS_DEEPEST] ? PetscMin(least[SHALLOWEST], least[WHOLE_BLOCKS]) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Replaces the blocks' lists of nodes by those of their cells. */
static void split_blocks(const Mesh *mesh, int levels, p4est_lnodes_t *lnodes) {
  const int degree = lnodes->degree >> levels, width = lnodes->degree + 1, depth = P4EST_DIM == 3 ? degree + 1 : 1;
  const size_t per_cell = (size_t)(degree + 1) * (degree + 1) * depth;
  p4est_locidx_t *of_cells = P4EST_ALLOC(p4est_locidx_t, per_cell * mesh->cell_count);
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const p4est_locidx_t *first = &lnodes->element_nodes[(size_t)(cell >> P4EST_DIM * levels) * lnodes->vnodes];
    for (int d = 0, stride = degree; d < P4EST_DIM; d++, stride *= width)
      first += stride * (mesh->cells[cell].at[d] % (1 << levels));
    p4est_locidx_t *next = &of_cells[cell * per_cell];
    for (int k = 0; k < depth; k++)
      for (int j = 0; j <= degree; j++)
        for (int i = 0; i <= degree; i++) *next++ = first[(k * width + j) * width + i];
  }
  P4EST_FREE(lnodes->element_nodes);
  lnodes->element_nodes = of_cells;
}

static p4est_lnodes_t *number_in_blocks(const Mesh *mesh, int degree, int levels) {
  p4est_t *blocks = levels ? p4est_copy((p4est_t *)mesh->forest, 0) : (p4est_t *)mesh->forest;
  for (int level = 0; level < levels; level++) p4est_coarsen(blocks, 0, always_coarsen, NULL);
  p4est_ghost_t *ghost = ghost_layer(mesh, blocks);
  p4est_lnodes_t *lnodes = p4est_lnodes_new(blocks, ghost, degree << levels);
  p4est_ghost_destroy(ghost);
  if (levels == 0) return lnodes;
  p4est_destroy(blocks);
  split_blocks(mesh, levels, lnodes);
  return lnodes;
}

static PetscErrorCode number_nodes(const Mesh *mesh, int degree, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  const p4est_t *forest = (p4est_t *)mesh->forest;
  int levels;
  PetscCall(count_block_levels(mesh, degree, &levels));
  p4est_lnodes_t *lnodes = number_in_blocks(mesh, degree, levels);
  *nodes = (ForestNodes){.degree = degree,
                         .owned_count = lnodes->owned_count,
                         .local_count = lnodes->num_local_nodes,
                         .cell_nodes = lnodes->element_nodes,
                         .storage = lnodes};
  PetscCall(list_masks(lnodes, &nodes->masks));
  PetscCall(PetscMalloc1(lnodes->sharers->elem_count, &nodes->neighbors));
  for (size_t s = 0; s < lnodes->sharers->elem_count; s++) {
    p4est_lnodes_rank_t *sharer = p4est_lnodes_rank_array_index(lnodes->sharers, s);
    if (sharer->rank == forest->mpirank) continue;
    const int32_t *exports =
        sharer->shared_mine_count ? sc_array_index(&sharer->shared_nodes, (size_t)sharer->shared_mine_offset) : NULL;
    nodes->neighbors[nodes->neighbor_count++] =
        (NodeNeighbor){sharer->rank, sharer->owned_offset, sharer->owned_count, sharer->shared_mine_count, exports};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode release_nodes(ForestNodes *nodes) {
  PetscFunctionBeginUser;
  p4est_lnodes_destroy(nodes->storage);
  PetscCall(PetscFree(nodes->neighbors));
  PetscFunctionReturn(PETSC_SUCCESS);
}
