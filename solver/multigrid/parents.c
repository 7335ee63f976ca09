/* The interpolation from linear elements on the file's own cells, the parents, to the hexahedra that they were split
 * into.
 *
 * Each hexahedron is a tree, and has exactly one corner at a vertex of its parent. Of the trees that meet at such a
 * vertex, the first represents it. */
#include "solver/multigrid/assemble.h"
#include <petscsf.h>

static int corner_at_parent_vertex(const CoarseMesh *coarse, int32_t tree) {
  int corner = 0;
  while (__builtin_popcount(coarse->spans[8 * (size_t)tree + corner]) > 1) corner++;
  return corner;
}

static int32_t first_tree_at_vertex(const CoarseMesh *coarse, int32_t tree) {
  const Junctions *corners = &coarse->corners;
  const int32_t junction = corners->of_tree[((size_t)tree << coarse->dim) + corner_at_parent_vertex(coarse, tree)];
  return junction < 0 ? tree : corners->trees[corners->start[junction]];
}

static int32_t first_sibling(const CoarseMesh *coarse, int32_t tree) {
  return tree - __builtin_ctz(coarse->spans[8 * (size_t)tree + corner_at_parent_vertex(coarse, tree)]);
}

/* Numbers the parents' free vertices. The trees from `first` to `end` include this rank's trees and their siblings. For
 * each of them, the new array has the global number of its parent vertex, or -1 if that is constrained. */
static PetscErrorCode number_vertices(const LevelSpace *space, const PetscInt *numbers, int32_t first, int32_t end,
                                      PetscInt **vertices, PetscInt *owned_count) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &space->mesh;
  PetscInt *of_own_trees, *leaders, before;
  PetscCall(PetscMalloc2(mesh->cell_count, &of_own_trees, end - first, &leaders));
  *owned_count = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t tree = mesh->cells[cell].tree;
    const bool is_free =
        number_of_node(
            space, numbers,
            space->dofs.of_cells[((size_t)cell << mesh->dim) + corner_at_parent_vertex(mesh->coarse, tree)]) >= 0;
    of_own_trees[cell] = is_free && first_tree_at_vertex(mesh->coarse, tree) == tree ? (*owned_count)++ : -1;
  }
  PetscCallMPI(MPI_Scan(owned_count, &before, 1, MPIU_INT, MPI_SUM, mesh->comm));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    if (of_own_trees[cell] >= 0) of_own_trees[cell] += before - *owned_count;
  for (int32_t tree = first; tree < end; tree++) leaders[tree - first] = first_tree_at_vertex(mesh->coarse, tree);

  PetscLayout trees;
  PetscSF forest;
  PetscCall(PetscMalloc1(end - first, vertices));
  PetscCall(PetscLayoutCreateFromSizes(mesh->comm, mesh->cell_count, PETSC_DECIDE, 1, &trees));
  PetscCall(PetscSFCreate(mesh->comm, &forest));
  PetscCall(PetscSFSetGraphLayout(forest, trees, end - first, NULL, PETSC_COPY_VALUES, leaders));
  PetscCall(PetscSFBcastBegin(forest, MPIU_INT, of_own_trees, *vertices, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(forest, MPIU_INT, of_own_trees, *vertices, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&forest));
  PetscCall(PetscLayoutDestroy(&trees));
  PetscCall(PetscFree2(of_own_trees, leaders));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A node's value is the mean of some corners of its parent. `span` has a bit for each of those corners. */
typedef struct {
  int32_t first_sibling;
  uint8_t span;
} ParentCorners;

/* Replaces the nodes' coordinates by the vertices'. Each vertex coincides with one node, so the other nodes are zeroed
 * before the restriction. */
static PetscErrorCode pick_positions(Mat interpolation, const ParentCorners *corners_of_node, int components,
                                     Vec *positions) {
  PetscFunctionBeginUser;
  Vec of_vertices;
  PetscScalar *values;
  PetscInt rows;
  PetscCall(VecGetLocalSize(*positions, &rows));
  PetscCall(VecGetArray(*positions, &values));
  for (PetscInt row = 0; row < rows; row++)
    if (__builtin_popcount(corners_of_node[row / components].span) > 1) values[row] = 0;
  PetscCall(VecRestoreArray(*positions, &values));
  PetscCall(MatCreateVecs(interpolation, &of_vertices, NULL));
  PetscCall(MatMultTranspose(interpolation, *positions, of_vertices));
  PetscCall(VecDestroy(positions));
  *positions = of_vertices;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode assemble_parent_interpolation(const LevelSpace *space, const PetscInt *numbers, int32_t owned_count,
                                             Mat *interpolation, Vec *positions) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &space->mesh;
  const CoarseMesh *coarse = mesh->coarse;
  *interpolation = NULL;
  if (!coarse->is_split || mesh->global_cell_count != coarse->tree_count) PetscFunctionReturn(PETSC_SUCCESS);
  const int32_t first = (int32_t)PetscMax(0, mesh->first_cell - 7);
  const int32_t end = (int32_t)PetscMin(coarse->tree_count, mesh->first_cell + mesh->cell_count + 7);
  const int components = space_components(space);
  PetscInt *vertices, vertex_count, longest_row = 0, rows = owned_count, first_row;
  ParentCorners *corners_of_node;
  PetscCall(number_vertices(space, numbers, first, end, &vertices, &vertex_count));
  PetscCallMPI(MPI_Scan(&rows, &first_row, 1, MPIU_INT, MPI_SUM, mesh->comm));
  first_row -= rows;
  PetscCall(PetscMalloc1(rows, &corners_of_node));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t tree = mesh->cells[cell].tree, sibling = first_sibling(coarse, tree);
    for (int k = 0; k < 1 << mesh->dim; k++) {
      const PetscInt row =
          number_of_node(space, numbers, space->dofs.of_cells[((size_t)cell << mesh->dim) + k]) - first_row;
      if (row < 0 || row >= rows) continue;
      corners_of_node[row / components] = (ParentCorners){sibling, coarse->spans[8 * (size_t)tree + k]};
      longest_row = PetscMax(longest_row, __builtin_popcount(corners_of_node[row / components].span));
    }
  }

  PetscCall(MatCreate(mesh->comm, interpolation));
  PetscCall(MatSetSizes(*interpolation, rows, components * vertex_count, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizes(*interpolation, components, components));
  PetscCall(MatSetType(*interpolation, MATAIJ));
  /* A rank may own fewer columns than a row has entries. PETSc trims a single length for all rows to fit, but would
   * refuse an array of lengths. */
  PetscCall(MatMPIAIJSetPreallocation(*interpolation, longest_row, NULL, longest_row, NULL));
  PetscCall(MatSeqAIJSetPreallocation(*interpolation, longest_row, NULL));
  for (PetscInt row = 0; row < rows; row++) {
    const ParentCorners corners = corners_of_node[row / components];
    for (int k = 0; corners.span >> k; k++) /* a constrained vertex has a negative column, which PETSc ignores */
      if (corners.span >> k & 1)
        PetscCall(MatSetValue(*interpolation, first_row + row,
                              vertices[corners.first_sibling - first + k] * components + row % components,
                              1.0 / __builtin_popcount(corners.span), ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(*interpolation, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*interpolation, MAT_FINAL_ASSEMBLY));
  if (*positions) PetscCall(pick_positions(*interpolation, corners_of_node, components, positions));
  PetscCall(PetscFree(corners_of_node));
  PetscCall(PetscFree(vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}
