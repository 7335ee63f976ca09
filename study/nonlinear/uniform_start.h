/* The uniform field from which a steady nonlinear solve starts. */
#pragma once
#include "study/nonlinear/nonlinear_solve.h"

/* Collective. With fixed values it lies among them. Without any, it is the value at which the whole body loses as much
 * heat as it gets. Leaves the model linearized about it, and `u` holding it. Refuses data that make no sense there. */
PetscErrorCode find_uniform_start(NonlinearSolve *solve, GhostedVector *u, double *value);
