/* The finite element space of a multigrid level, which exists only during set-up, and the two ways to make a coarser
 * one. All functions are collective. */
#pragma once
#include "ghost/vector.h"
#include "operator/geometry/geometry.h"
#include "operator/groups/memory_estimate.h"
#include "operator/structured/patches.h"
#include "partition/dofs.h"

/* The problem that multigrid starts from. Its regions must be uploaded. The mesh must still have its forest, unless all
 * its cells are whole trees. */
typedef struct {
  const Mesh *mesh;
  const MeshTransform *transform;
  const Dofs *dofs;
  const Region *regions;
  const CellFace *faces; /* all boundary faces, in the order of their cells */
  const bool *constrained;
  Structure structure;
  bool has_soft_springs; /* they are so soft that linear elements see all of their energy */
  bool is_deformed;      /* the regions' shapes are not those of the mesh */
} Discretization;

/* The levels' copies of the materials. They are scaled into FP32's range and have no loads. The reaction is replaced by
 * its magnitude, so that every level is positive definite. */
typedef struct {
  Material *of_region[REGION_COUNT];
  Instruction *code;
  double scale;
} LevelMaterials;

PetscErrorCode level_materials_create(const Region *regions, double scale, LevelMaterials *materials);
PetscErrorCode level_materials_destroy(LevelMaterials *materials);

/* A space of lower degree borrows the fine mesh and its geometry. The finest space also borrows the numbering. */
typedef enum { SPACE_FINEST, SPACE_OF_LOWER_DEGREE, SPACE_OF_LARGER_CELLS } SpaceKind;

typedef struct {
  SpaceKind kind;
  const Discretization *fine;
  Mesh mesh;
  Dofs dofs;
  GhostLayout layout;           /* of the DoFs, on the host in FP64 */
  Region regions[REGION_COUNT]; /* uploaded to the device */
  CellFace *faces;
  bool *constrained;
} LevelSpace;

/* Which DoFs of the next finer space lie in each cell of a coarse space. A cell is listed on the rank that has its
 * children. */
typedef struct {
  CellType type;
  int fine_nodes, coarse_nodes; /* along an edge */
  int32_t cell_count;
  int32_t *fine_dofs;      /* [cell][fine node]; negative where the node hangs or does not exist */
  int components;          /* 0 before nesting_claim_dofs, which makes fine_dofs [cell][component][fine node] */
  CellMigration migration; /* how the cells moved to the coarse space's ranks; its arrays are NULL if they stayed */
} Nesting;

PetscErrorCode space_create_finest(const Discretization *fine, const LevelMaterials *materials, LevelSpace *space);
/* The same with nothing uploaded, which is enough to assemble it. `fine` then needs no uploads or forest either. */
PetscErrorCode space_create_on_host(const Discretization *fine, const LevelMaterials *materials, LevelSpace *space);
/* Makes a space of about half the degree on the same mesh. */
PetscErrorCode space_lower_degree(const LevelSpace *space, LevelSpace *coarse, Nesting *nesting);
/* For a space of degree 1. Merges the families of cells whose data are alike. *made is false if too few can be
 * merged. */
PetscErrorCode space_merge_cells(const LevelSpace *space, LevelSpace *coarse, Nesting *nesting, bool *made);
PetscErrorCode space_destroy(LevelSpace *space);
/* Creates `layout`, once the space has its DoFs. */
PetscErrorCode space_create_layout(LevelSpace *space);

/* The nesting in `space` of a space of the given degree on the same cells. */
PetscErrorCode nesting_on_same_cells(const LevelSpace *space, int degree, Nesting *nesting);
PetscErrorCode nesting_destroy(Nesting *nesting);

/* Whether the stiffness coefficient may differ from cell to cell. The answer is the same on all ranks. */
bool space_has_contrast(const LevelSpace *space);
/* Whether no cell is tangled and all coefficients are admissible, at this space's quadrature points. */
PetscErrorCode space_is_valid(const LevelSpace *space, bool *is_valid);

/* Allocates an array with the global number of each owned entry and ghost. With `only_free`, nodes whose components are
 * all constrained get no numbers. A constrained entry is -1 either way. */
PetscErrorCode space_number(const LevelSpace *space, bool only_free, PetscInt **numbers, int32_t *owned_count);

/* Not collective. The size of the next coarser space, if every family of cells can be merged. */
DiscretizationSize space_estimate_coarser(DiscretizationSize fine);
/* Not collective. The host memory that the coarser space takes while the finer one still exists. */
double space_estimate_coarsening_bytes(const DiscretizationSize *fine, const DiscretizationSize *coarse);

/* On cubes, an odd degree can lead only to an odd one; see dofs_lower. */
static inline int next_lower_degree(CellType type, int degree) {
  return degree % 2 == 0 ? degree / 2 : type.is_simplex ? degree / 2 + 1 : degree / 2 | 1;
}

static inline size_t fine_nodes_per_cell(const Nesting *nesting) {
  return (size_t)node_count(nesting->type, nesting->fine_nodes - 1);
}

/* Joints and deformed shapes are known only on the finest cells. */
static inline bool may_merge_cells(const LevelSpace *space) {
  return !space->mesh.coarse->is_simplex && !space->regions[FACES].joints && !space->fine->is_deformed;
}

static inline int space_degree(const LevelSpace *space) { return space->regions[CELLS].elements.degree; }
static inline int space_components(const LevelSpace *space) {
  return components_of(&space->fine->regions[CELLS].elements);
}

/* The global number of the node's first component, even if that one is constrained. It is -1 if all components are. */
static inline PetscInt number_of_node(const LevelSpace *space, const PetscInt *numbers, int32_t node) {
  const int components = space_components(space);
  for (int c = 0; c < components; c++)
    if (numbers[node * components + c] >= 0) return numbers[node * components + c] - c;
  return -1;
}

static inline Device space_device(const LevelSpace *space) { return space->fine->regions[CELLS].device; }
