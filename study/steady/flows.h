/* What really flows through a steady body: its loads, the reactions at its fixed values, and what convection and the
 * reaction term take away. The right-hand side is no measure of that, since it also holds the fixed values and the
 * thermal strain, times the stiffness. All of it is collective, and on the host. */
#pragma once
#include "model/measure/balance.h"
#include "model/solution.h"

/* Sums over some nodal flows. */
typedef struct {
  double totals[3], magnitudes, squares, largest;
} FlowSums;

/* Through the faces, load - weight u enters at this DoF. */
typedef struct {
  int32_t dof;
  double load, weight;
} FaceLoad;

/* This rank's part of the loads, kept from set-up. */
typedef struct {
  const Model *model;
  bool is_driven; /* on any rank there is a load besides convection and thermal strain */
  FlowSums cell_loads;
  GhostedVector cell_weights; /* the integrals of the reaction term; empty if there is none */
  int32_t face_count;
  FaceLoad *face_loads;
} Loads;

typedef struct {
  Balance balance;
  double norm, largest;                 /* of the flows at the nodes */
  double residual_norm, residual_total; /* at the free DoFs; the total is the magnitude of the sum */
} Flows;

/* `load` is the whole load, on the host. `scratch` is on the model's device, where its regions must be uploaded. */
PetscErrorCode loads_create(const Model *model, const GhostedVector *load, GhostedVector *scratch, Loads *loads);
PetscErrorCode loads_destroy(Loads *loads);

/* Adds the operator times a uniform field, without the rounding errors of the stiffness. Not collective. */
void add_uniform_response(const Loads *loads, const double field[3], GhostedVector *sum);

/* Reads only the solution's owned entries. */
PetscErrorCode measure_flows(const Loads *loads, const Solution *solution, Flows *flows);
