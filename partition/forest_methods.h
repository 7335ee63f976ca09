/* The body of forest_2d.c and forest_3d.c, in p4est's 2D names, which p4est_to_p8est.h turns into the 3D ones. */
#include "partition/forest.h"

static p4est_connectivity_t *connectivity_of(const CoarseMesh *coarse) {
  const Junctions *corners = &coarse->corners;
  return p4est_connectivity_new_copy(
      coarse->vertex_count, coarse->tree_count,
#ifdef P4_TO_P8
      coarse->edges.count,
#endif
      corners->count, coarse->vertices, coarse->tree_vertices, coarse->face_neighbors, coarse->neighbor_faces,
#ifdef P4_TO_P8
      coarse->edges.of_tree, coarse->edges.start, coarse->edges.trees, coarse->edges.positions,
#endif
      corners->of_tree, corners->start, corners->trees, corners->positions);
}

static Cell cell_of(p4est_topidx_t tree, const p4est_quadrant_t *quadrant) {
  const int shift = P4EST_MAXLEVEL - quadrant->level;
  Cell cell = {tree, quadrant->level, {quadrant->x >> shift, quadrant->y >> shift, 0}};
#ifdef P4_TO_P8
  cell.at[2] = quadrant->z >> shift;
#endif
  return cell;
}

static PetscErrorCode create(Mesh *mesh, int level) {
  PetscFunctionBeginUser;
  p4est_t *forest = p4est_new_ext(mesh->comm, connectivity_of(mesh->coarse), 0, level, 1, 0, NULL, NULL);
  mesh->forest = (Forest *)forest;
  mesh->cell_count = forest->local_num_quadrants;
  mesh->first_cell = forest->global_first_quadrant[forest->mpirank];
  mesh->global_cell_count = forest->global_num_quadrants;
  PetscCall(PetscMalloc1(mesh->cell_count, &mesh->cells));
  Cell *next = mesh->cells;
  for (p4est_topidx_t t = forest->first_local_tree; t <= forest->last_local_tree; t++) {
    sc_array_t *quadrants = &p4est_tree_array_index(forest->trees, t)->quadrants;
    for (size_t q = 0; q < quadrants->elem_count; q++) *next++ = cell_of(t, p4est_quadrant_array_index(quadrants, q));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void destroy(Forest *forest) {
  p4est_connectivity_t *connectivity = ((p4est_t *)forest)->connectivity;
  p4est_destroy((p4est_t *)forest);
  p4est_connectivity_destroy(connectivity);
}

/* p4est seeks no ghosts beside the boundary faces of a tree that one rank owns whole, and so misses trees that touch it
 * only at their rim. Joining each such face to itself, flipped, makes it look there, and adds no false ghost. */
static p4est_ghost_t *ghost_layer(const Mesh *mesh) {
  p4est_t *forest = (p4est_t *)mesh->forest;
  if (!mesh->coarse->is_pinched) return p4est_ghost_new(forest, P4EST_CONNECT_FULL);
  int8_t *faces = forest->connectivity->tree_to_face;
  for (p4est_topidx_t tree = forest->first_local_tree; tree <= forest->last_local_tree; tree++) {
    int owned_ends[2];
    p4est_comm_tree_info(forest, tree, owned_ends, NULL, NULL, NULL);
    for (size_t i = (size_t)tree * P4EST_FACES; i < (size_t)(tree + 1) * P4EST_FACES; i++)
      if (owned_ends[0] && owned_ends[1] && mesh->coarse->face_groups[i] != NO_GROUP) faces[i] += P4EST_FACES;
  }
  p4est_ghost_t *ghost = p4est_ghost_new(forest, P4EST_CONNECT_FULL);
  memcpy(faces, mesh->coarse->neighbor_faces, (size_t)mesh->coarse->tree_count * P4EST_FACES);
  return ghost;
}

static PetscErrorCode number_nodes(const Mesh *mesh, int degree, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  p4est_t *forest = (p4est_t *)mesh->forest;
  p4est_ghost_t *ghost = ghost_layer(mesh);
  p4est_lnodes_t *lnodes = p4est_lnodes_new(forest, ghost, degree);
  p4est_ghost_destroy(ghost);
  *nodes = (ForestNodes){.degree = degree,
                         .owned_count = lnodes->owned_count,
                         .local_count = lnodes->num_local_nodes,
                         .cell_nodes = lnodes->element_nodes,
                         .storage = lnodes};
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
