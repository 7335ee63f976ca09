/* Builds and frees a model. All of it is collective, and each step refuses the bad input that it can see. */
#pragma once
#include "model/model.h"

/* model_number, then model_complete. The model borrows the domain and the mesh. */
PetscErrorCode model_create(const Domain *domain, const Mesh *mesh, Hardware hardware, Model *model);
/* Starts a model by numbering its DoFs. */
PetscErrorCode model_number(const Domain *domain, const Mesh *mesh, Hardware hardware, Model *model);
/* model_build_geometry, then model_build_equations. */
PetscErrorCode model_complete(Model *model);
PetscErrorCode model_build_geometry(Model *model);
/* Gives the cells and faces their data, finds the fixed values, and builds the operator. */
PetscErrorCode model_build_equations(Model *model);

/* Gives a steady model the loads and fixed values of another problem that has the same mesh and elements. If that
 * needs another operator, the model is not usable, and can only be destroyed. Not after model_finish_setup. The
 * operator keeps what it has computed from the old materials, and cannot be updated afterwards. */
PetscErrorCode model_change_problem(const Domain *domain, Model *model, bool *is_usable);

/* Takes the loads and the fixed values of load steps to another t. Not after model_finish_setup. */
PetscErrorCode model_move_loads(Model *model, double time);
/* Refuses tangled cells, and data that make no sense at the quadrature points. Not after model_finish_setup. */
PetscErrorCode model_require_sound(const Model *model);
/* The same for the data that depend on the solution, in the state of the latest linearization. */
PetscErrorCode model_require_sound_state(const Model *model);

/* Frees the device's copy of the geometry and the materials, once no more integrals are needed. */
PetscErrorCode model_finish_setup(Model *model);
PetscErrorCode model_destroy(Model *model);

/* Sums over all ranks. */
typedef struct {
  int64_t hanging, structured, ghosts /* DoFs */;
} CellCounts;

PetscErrorCode model_count_cells(const Model *model, CellCounts *counts);

/* Not collective. What a model keeps on the host, without its mesh and its operator. */
double model_estimate_bytes(const DiscretizationSize *size);
