#include "solver/stall.h"

/* The rate is judged over the second half of the iterations, each time that their number has doubled. */
enum { FIRST_CHECK = 24 };
/* A solve that promises to end within so many iterations is sound. */
enum { SOUND_ITERATIONS = 80 };
/* A residual can stand still for a while and then fall fast. So the forecast is at most this multiple of the iterations
 * so far, which also limits the time that a wrong choice can lose. */
enum { LONGEST_FORECAST = 8 };

static const double FAR_FASTER = 2;

int stall_detector_step(StallDetector *detector, int iteration, double residual, double goal) {
  if (detector->next_check == 0) *detector = (StallDetector){FIRST_CHECK / 2, residual, 0};
  detector->lowest = fmin(detector->lowest, residual);
  if (iteration < detector->next_check) return 0;
  const double earlier = detector->lowest_at_last_check;
  detector->lowest_at_last_check = detector->lowest;
  detector->next_check = iteration < INT_MAX / 2 ? 2 * iteration : INT_MAX;
  if (earlier == 0 || detector->lowest <= goal) return 0;
  const double rate = log(earlier / detector->lowest) / (iteration / 2.0);
  const double to_come =
      fmin(log(detector->lowest / goal) / rate, fmin((double)LONGEST_FORECAST * iteration, INT_MAX / 2.0));
  return iteration + to_come > SOUND_ITERATIONS ? (int)ceil(to_come) : 0;
}

PetscErrorCode direct_create_if_faster(const Discretization *fine, const Operator *op, double iterations,
                                       DirectCost *known_cost, DirectSolver **created) {
  PetscFunctionBeginUser;

  DirectCost limit = {iterations * seconds_per_iteration(fine, operator_layout(op)->device) / FAR_FASTER, 0};
  PetscCall(direct_memory_limit(fine->mesh->comm, &limit.bytes));
  *created = NULL;
  if (direct_cost_is_within(*known_cost, limit))
    PetscCall(direct_create_finest(fine, operator_settings(op).quadrature, limit, known_cost, created));
  PetscFunctionReturn(PETSC_SUCCESS);
}
