/* Decides whether a solid gets a level with rotations. */
#include "device/gpu.h"
#include "device/node.h"

#include "solver/multigrid/hierarchy.h"
#include "solver/multigrid/rotations/rotations.h"

/* Rotations pay if the cells of the coarsest linear level would be so many times as long as the walls are thick.
 * Simplices lock sooner than cubes, but a GPU's iterations are too cheap to be worth a factor on the host so soon. */
static const double LOCKING_SLENDERNESS = 3, LOCKING_SLENDERNESS_OF_SIMPLICES_ON_A_CPU = 1.5;
/* Round figures for the matrices of the level: on the host while they are built, and on the device. */
static const double HOST_BYTES_PER_DOF = 900, DEVICE_BYTES_PER_DOF = 350, SHARE_OF_MEMORY = 0.4;

/* How much longer the cells of the coarsest linear level are than these. */
static double growth_of_cells(const LevelSpace *fine) {
  const Mesh *mesh = &fine->mesh;
  const double cells = (double)mesh->global_cell_count, per_tree = cells / mesh->coarse->tree_count;
  if (mesh->coarse->is_simplex) return has_parent_level(fine) ? pow(per_tree, 1.0 / mesh->dim) : 1;
  const double merged = !may_merge_cells(fine) ? 1 : fmax(1, fmin(per_tree, cells * mesh->dim / SMALL_SIZE));
  return pow(merged, 1.0 / mesh->dim) * (mesh->coarse->is_split ? 2 : 1);
}

static PetscErrorCode has_memory(const LevelSpace *fine, bool *has) {
  PetscFunctionBeginUser;
  Node node;
  PetscCall(node_query(fine->mesh.comm, &node));
  const double dofs = fine->layout.pattern.owned_count;
  *has = dofs * HOST_BYTES_PER_DOF * node.ranks <= SHARE_OF_MEMORY * node_memory_bytes() &&
         (space_device(fine) == ON_HOST || dofs * DEVICE_BYTES_PER_DOF * gpu_info()->choice.ranks_on_gpu <=
                                               SHARE_OF_MEMORY * (double)gpu_info()->free_bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode wants_rotations(const LevelSpace *fine, Proportions *proportions, bool *wants) {
  PetscFunctionBeginUser;
  const Elements *cells = &fine->regions[CELLS].elements;
  *wants = cells->is_vector && !cells->is_axisymmetric && cells->degree > 1 &&
           next_lower_degree(type_of(cells), cells->degree) == 1;
  /* That level has the springs of the linear elements, which do not see a face's bending. */
  for (int m = 0; m < fine->regions[FACES].material_count; m++)
    *wants &= !fine->regions[FACES].materials[m].has_springs || fine->fine->has_soft_springs;
  if (!*wants) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(proportions_measure(&fine->mesh, fine->regions, proportions));
  PetscCall(has_memory(fine, wants));
  const bool locks_soon = cells->is_simplex && space_device(fine) == ON_HOST;
  *wants &= proportions->edge * growth_of_cells(fine) >=
            (locks_soon ? LOCKING_SLENDERNESS_OF_SIMPLICES_ON_A_CPU : LOCKING_SLENDERNESS) * proportions->thickness;
  for (int32_t cell = 0; cells->masks && cell < cells->count; cell++) *wants &= cells->masks[cell] == 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, wants, 1, MPI_C_BOOL, MPI_LAND, fine->mesh.comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
