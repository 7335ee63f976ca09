/* Whether a case can go on with what the case before it has built. */
#pragma once
#include "model/model.h"

/* Whether the domain asks for the model's cells, DoFs and geometry, and for the same solver on the same hardware. */
bool has_same_discretization(const Model *model, const Domain *domain, Hardware hardware);
