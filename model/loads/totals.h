/* Loads that are given as totals. */
#pragma once
#include "model/model.h"

/* Collective. Spreads each over the elements that its entry has selected, by changing the region's materials. */
PetscErrorCode spread_totals(Model *model, int region);
/* Not collective. Gives the faces the tractions of their remote loads, at the model's time. */
void update_remote_loads(Model *model);
