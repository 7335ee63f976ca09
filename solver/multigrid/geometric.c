/* The matrix-free levels. They first lower the degree to 1, and then merge cubes.  */
#include "solver/multigrid/hierarchy.h"
#include "solver/multigrid/rotations/rotations.h"

/* Makes the next coarser space. *made is false if there is none, or if its cells or data are not valid at its
 * quadrature points. */
static PetscErrorCode coarsen(const Multigrid *multigrid, const LevelSpace *space, LevelSpace *coarse, Nesting *nesting,
                              bool *made) {
  PetscFunctionBeginUser;
  *made = space_degree(space) > 1;
  if (*made)
    PetscCall(space_lower_degree(space, coarse, nesting));
  else if (may_merge_cells(space) && space->dofs.global_count * space_components(space) > SMALL_SIZE &&
           multigrid->level_count < MAX_LEVELS / 2)
    PetscCall(space_merge_cells(space, coarse, nesting, made));
  if (!*made) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(space_is_valid(coarse, made));
  if (*made) PetscFunctionReturn(nesting_claim_dofs(space, nesting));
  PetscCall(space_destroy(coarse));
  PetscCall(nesting_destroy(nesting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Appends the level for `space`, with the transfer from the level before. Frees `above`, which nests the space in that
 * level. An assembled level has only the free DoFs. */
static PetscErrorCode add_level_below(Multigrid *multigrid, const LevelSpace *space, Nesting *above,
                                      bool is_assembled) {
  PetscFunctionBeginUser;
  Level *finer = last_level(multigrid);
  PetscInt *numbers;
  GhostPattern free_dofs = {0};
  PetscCall(time_level_setup(multigrid, multigrid->level_count));
  PetscCall(space_number(space, is_assembled, &numbers, &free_dofs.owned_count));
  PetscCall(append_level(multigrid, is_assembled ? free_dofs : space->layout.pattern, space_degree(space)));
  PetscCall(transfer_create(above, &finer->layout, space, numbers, &last_level(multigrid)->layout, &finer->transfer));
  PetscCall(nesting_destroy(above));
  if (is_assembled) PetscCall(create_assembled_levels(multigrid, space, numbers));
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ends the matrix-free levels with `space` if it is a thin solid, and then frees the next coarser space. The user's
 * options for PETSc's coarse solver are meant for plain linear elements. */
static PetscErrorCode end_if_thin(Multigrid *multigrid, const LevelSpace *space, LevelSpace *coarse, Nesting *nesting,
                                  bool *goes_on) {
  PetscFunctionBeginUser;
  Proportions proportions;
  bool by_petsc = false, is_thin = false;
  PetscCall(user_wants_petsc_coarse_solver(&by_petsc));
  if (!by_petsc) PetscCall(wants_rotations(space, &proportions, &is_thin));
  if (!is_thin) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(nesting_destroy(nesting));
  PetscCall(create_levels_with_rotations(multigrid, space, coarse, &proportions));
  PetscCall(space_destroy(coarse));
  *goes_on = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_levels(Multigrid *multigrid, const Discretization *fine, OperatorSettings settings,
                             GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  LevelMaterials materials;
  LevelSpace space, coarse = {0};
  Nesting above = {0}, below = {0};
  PetscCall(level_materials_create(fine->regions, multigrid->scale, &materials));
  PetscCall(space_create_finest(fine, &materials, &space));
  bool is_valid = true;
  if (settings.quadrature == QUADRATURE_GAUSS_EXTRA) { /* the FP32 kernels have no extra point */
    settings.quadrature = QUADRATURE_GAUSS;
    PetscCall(space_is_valid(&space, &is_valid));
  }
  PetscCall(is_valid ? append_level(multigrid, space.layout.pattern, space_degree(&space)) : space_destroy(&space));
  for (bool goes_on = is_valid; goes_on; space = coarse, above = below) {
    if (space.kind != SPACE_FINEST) PetscCall(time_level_setup(multigrid, multigrid->level_count));
    PetscCall(coarsen(multigrid, &space, &coarse, &below, &goes_on));
    const bool is_assembled = !goes_on && space_degree(&space) == 1;
    if (is_assembled && space.kind == SPACE_FINEST) { /* the first level then only picks out the free DoFs */
      PetscCall(nesting_on_same_cells(&space, 1, &above));
      PetscCall(nesting_claim_dofs(&space, &above));
    }
    if (is_assembled || space.kind != SPACE_FINEST) PetscCall(add_level_below(multigrid, &space, &above, is_assembled));
    if (!is_assembled)
      PetscCall(
          level_add_operator(last_level(multigrid), &space, settings, space.kind == SPACE_FINEST ? diagonal : NULL));
    if (goes_on) PetscCall(end_if_thin(multigrid, &space, &coarse, &below, &goes_on));
    PetscCall(space_destroy(&space));
    settings.quadrature = QUADRATURE_GAUSS;
  }
  PetscCall(level_materials_destroy(&materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}
