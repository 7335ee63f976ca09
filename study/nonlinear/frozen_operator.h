/* The operator on which the preconditioner is built, if the model's own does not suit multigrid. A material that
 * depends on T is frozen at its mean temperature, so multigrid keeps its cheapest kernels, and needs no update while
 * the solution changes. A face that slides gets a normal spring instead. All of it is collective. */
#pragma once
#include "model/model.h"

/* Over one material. The last two are the slopes of the loss and of the gain. A sliding face's `reaction` is its
 * spring. */
typedef struct {
  double value, reaction, capacity;
  double grounding; /* a spring that the caller adds to a face that has none */
} MaterialMeans;

/* It starts as zeros. It points into itself, so it must stay where it is. */
typedef struct {
  Region regions[REGION_COUNT];
  Instruction *code;
  Operator *op;
  double time, capacity_weight; /* the model's, when it was made */
} FrozenOperator;

/* Whether a linear problem does. Not collective. */
bool needs_frozen_operator(const Problem *problem);

/* The means are those of the cells' materials, and then of the faces'. Not collective. */
int count_material_means(const Model *model);
/* `u` is on the model's device. It is NULL for a solid, which has its own temperatures. */
PetscErrorCode measure_material_means(const Model *model, const GhostedVector *u, MaterialMeans *means);

/* At each node, the frozen conductivity over the true one. Both vectors are on the model's device. */
PetscErrorCode measure_conductivity_ratios(const Model *model, const MaterialMeans *means, const GhostedVector *u,
                                           GhostedVector *ratios);

/* It borrows `shapes`, which has other elements for each region, or is NULL for the model's own. */
PetscErrorCode frozen_operator_create(const Model *model, const MaterialMeans *means, const Elements *shapes,
                                      FrozenOperator *frozen);
PetscErrorCode frozen_operator_destroy(FrozenOperator *frozen);
