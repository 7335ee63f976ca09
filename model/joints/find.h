/* Finds the faces that the joints and the seams join. */
#pragma once
#include "model/model.h"

/* Collective. The cells must have their materials. Without joints and seams it does nothing, unless `in_any_case`.
 * Refuses a joint that finds no faces, and faces that are joined twice. */
PetscErrorCode find_joints(Model *model, bool in_any_case);
PetscErrorCode contacts_destroy(Contacts *contacts);

typedef struct {
  double area, gap, at[3]; /* the largest gap, and where that is */
} ContactSums;

/* Not collective. */
ContactSums sum_contacts(const Contacts *contacts, int joint, ContactKind kind);
