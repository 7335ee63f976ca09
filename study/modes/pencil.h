/* The two operators of a model's eigenproblem, and its preconditioner. All of it is collective.
 *
 *   modes:     (stiffness + what the prestress adds) x = value mass x
 *   buckling:  what the stress adds x = value stiffness x, where the factor is -1 / value */
#pragma once
#include "solver/eigen/lobpcg.h"
#include "study/modes/nodal_operator.h"
#include "study/steady/steady_solve.h"

/* It starts as zeros. It points into itself, so it must stay where it is. */
typedef struct {
  const Model *model;
  NodalOperator mass, of_stress;
  double spin[3][3]; /* a rotation adds the mass times this to the stiffness */
  bool spins;
  LinearSolver *solver, own_solver;
  FrozenOperator frozen;

  Eigenproblem problem; /* without a monitor */
} Pencil;

/* `loaded` is a solve that has kept its solver, or NULL if no stress counts. */
PetscErrorCode pencil_create(const Physics *physics, const Model *model, SteadySolve *loaded, Pencil *pencil);
PetscErrorCode pencil_destroy(Pencil *pencil);
