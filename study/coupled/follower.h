/* The second part of a coupled problem. It is solved on the leader's mesh, with the leader's solution as its T. All of
 * it is collective. */
#pragma once
#include "model/measure/probes.h"
#include "study/steady/steady_solve.h"

/* It starts as zeros. It points into itself, so it must stay where it is. */
typedef struct {
  const Physics *physics; /* NULL until it is created */
  Domain domain;          /* it borrows the leader's lists */
  Model model;
  Probes probes;
  double *temperatures; /* [cell][node] */
  bool is_solved_again;
  SteadySolve solve;
} Follower;

/* Makes every check that needs no temperature. */
PetscErrorCode follower_create(const Model *leader, Follower *follower);
/* Adds to the seconds. */
PetscErrorCode follower_solve(Follower *follower, const Solution *leader, double time, double *solve_seconds);
PetscErrorCode follower_destroy(Follower *follower);
