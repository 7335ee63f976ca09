/* Block matrices on the free nodes of a space, numbered by space_number. All functions are collective. */
#pragma once
#include "solver/algebraic/block_matrix.h"
#include "solver/multigrid/space.h"

typedef struct {
  BlockMatrix matrix;
  double (*positions)[3]; /* of this rank's nodes; only for a vector field of degree 1 */
  double rotation_length; /* if its nodes have rotations too: an unknown is the angle times this */
} AssembledLevel;

/* With one component, a body whose matrix is nearly singular gets one diagonal entry increased, so that the matrix is
 * positive definite. */
PetscErrorCode assemble_level(const LevelSpace *space, Rule rule, const PetscInt *numbers, int32_t owned_count,
                              AssembledLevel *level);

/* Matrices of the cells that are not those of the space's own functions. Their rows are ordered by node. */
typedef struct {
  int unknowns; /* of each node */
  void (*compute)(const void *context, int32_t cell, double *matrix);
  const void *context;
} CellMatrices;

PetscErrorCode assemble_cell_matrices(const LevelSpace *space, const CellMatrices *matrices, const PetscInt *numbers,
                                      int32_t owned_count, AssembledLevel *level);

/* Whether the file's cells were split or bisected, and are a good next level for the space. */
bool has_parent_level(const LevelSpace *space);
/* Not collective. The same for a mesh that is not built yet. */
bool parents_are_next_level(bool is_simplex, bool is_split, double cells_per_tree);
/* The interpolation to `rows` from linear elements on the file's cells, and the positions of their vertices. */
PetscErrorCode assemble_parent_interpolation(const LevelSpace *space, const PetscInt *numbers, Share rows,
                                             BlockMatrix *interpolation, double (**positions)[3]);
