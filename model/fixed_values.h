/* Dirichlet conditions: which boundary entry fixes each DoF, and to what value. */
#pragma once
#include "model/model.h"

/* Collective. */
PetscErrorCode model_fix_values(Model *model);
/* Collective. Evaluates those that depend on t again, on the host. */
PetscErrorCode model_move_fixed_values(Model *model);
bool fixed_value_moves(const Model *model, size_t dof);

/* The value of a constrained DoF. If it is not finite and the message is still empty, the message says so. */
double fixed_value_at(const Model *model, int32_t dof, const double point[3], char message[MESSAGE_BYTES]);
/* The entry that fixes any component on a face, or NULL. */
const Entry *fixing_entry(const Model *model, int32_t face);
/* The host memory that model_fix_values allocates. */
double fixed_values_estimate_bytes(double dofs);
/* The node that a cell's node names, if that is on a part with a fixed value; otherwise -1. */
int32_t fixed_node(const Model *model, const InnerPart *inner, int node);
/* The position of the DoF that a face's node names. `at_nodes` is the faces' basis at their nodes. */
void locate_face_dof(const Model *model, const Basis *at_nodes, int32_t face, int node, double point[3]);
