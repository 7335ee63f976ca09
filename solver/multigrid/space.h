/* A multigrid level as set-up sees it, on the host, and the two ways to make a coarser one. All of it is collective. */
#pragma once
#include "ghost/vector.h"
#include "operator/geometry/geometry.h"
#include "operator/region.h"
#include "partition/dofs.h"

/* The fine problem. Its regions are placed. The mesh has its forest, unless all its cells are whole trees. */
typedef struct {
  const Mesh *mesh;
  const MeshTransform *transform;
  const Dofs *dofs;
  const Region *regions;
  const CellFace *faces; /* all boundary faces, in the order of their cells */
  const bool *constrained;
  Structure structure;
} Discretization;

/* What the levels have in place of the problem's materials: scaled, without loads, and with the magnitude of the
 * reaction, so that every level is positive. */
typedef struct {
  Material *of_region[REGION_COUNT];
  Instruction *code;
} LevelMaterials;

PetscErrorCode level_materials_create(const Region *regions, double scale, LevelMaterials *materials);
PetscErrorCode level_materials_destroy(LevelMaterials *materials);

/* A space on the fine mesh borrows that and its shapes, and the finest borrows its numbering too. */
typedef enum { SPACE_FINEST, SPACE_OF_LOWER_DEGREE, SPACE_OF_LARGER_CELLS } SpaceKind;

typedef struct {
  SpaceKind kind;
  const Discretization *fine;
  Mesh mesh;
  Dofs dofs;
  GhostLayout layout;           /* of the DoFs, on the host in FP64 */
  Region regions[REGION_COUNT]; /* placed */
  CellFace *faces;
  bool *constrained;
} LevelSpace;

/* How a space lies in the next finer one: for each of its cells, on the rank that has the cell's children. */
typedef struct {
  int dim, fine_nodes, coarse_nodes; /* along an edge */
  int32_t cell_count;
  int32_t *fine_dofs; /* [cell][fine node]; negative where the node hangs or does not exist */
  int components;     /* 0 until the DoFs are claimed; then fine_dofs is [cell][component][fine node], of entries */
  CellMigration migration; /* of those cells to the coarse space's ranks; without arrays if they stayed */
} Nesting;

PetscErrorCode space_create_finest(const Discretization *fine, const LevelMaterials *materials, LevelSpace *space);
/* About half the degree, on the fine mesh. */
PetscErrorCode space_lower_degree(const LevelSpace *space, LevelSpace *coarse, Nesting *nesting);
/* At degree 1. Merges the families of cells in which nothing would be lost, and *made is false if there are too few. */
PetscErrorCode space_merge_cells(const LevelSpace *space, LevelSpace *coarse, Nesting *nesting, bool *made);
PetscErrorCode space_destroy(LevelSpace *space);
/* A step of all three, once the space has its DoFs. */
PetscErrorCode space_create_layout(LevelSpace *space);

/* Of a space of this degree on the same cells. */
PetscErrorCode nesting_on_same_cells(const LevelSpace *space, int degree, Nesting *nesting);
PetscErrorCode nesting_destroy(Nesting *nesting);

/* Whether the conductivity or the modulus may differ from cell to cell. The same on all ranks. */
bool space_has_contrast(const LevelSpace *space);
/* Whether no cell is tangled and all data make sense, at the points of this space. */
PetscErrorCode space_is_valid(const LevelSpace *space, bool *is_valid);

/* A new array with the global number of each owned entry and ghost. With `only_free` the nodes that are wholly
 * constrained do not count. Constrained entries are -1 either way. */
PetscErrorCode space_number(const LevelSpace *space, bool only_free, PetscInt **numbers, int32_t *owned_count);

/* An odd degree can lead only to an odd one; see dofs_lower. */
static inline int next_lower_degree(int degree) { return degree % 2 ? degree / 2 | 1 : degree / 2; }

static inline int space_degree(const LevelSpace *space) { return space->regions[CELLS].elements.degree; }
static inline int space_components(const LevelSpace *space) {
  return components_of(&space->fine->regions[CELLS].elements);
}

/* That of the node's first component, constrained or not; or -1 if all are. */
static inline PetscInt number_of_node(const LevelSpace *space, const PetscInt *numbers, int32_t node) {
  const int components = space_components(space);
  for (int c = 0; c < components; c++)
    if (numbers[node * components + c] >= 0) return numbers[node * components + c] - c;
  return -1;
}

static inline Device space_device(const LevelSpace *space) { return space->fine->regions[CELLS].device; }
