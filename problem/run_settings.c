#include "problem/run_settings.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include "solver/direct/cholesky.h"
#include <strings.h>

PetscErrorCode read_time(const ProblemReader *reader, TimeSettings *time) {
  PetscFunctionBeginUser;
  static const double MOST_STEPS = 1e9, SHORTEST_STEP = 1e-60, LATEST_END = 1e60;
  TimeGrid *grid = &time->grid;
  static const double LEAST_TOLERANCE = 1e-9, MOST_TOLERANCE = 0.1;
  Value *end, *step;
  time->origin = value_find(reader->document->root, "time");
  if (!time->origin) PetscFunctionReturn(PETSC_SUCCESS);
  if (value_find(reader->document->root, "adapt"))
    RefuseValue(time->origin, " %s", "cannot stand with adapt; refine with mesh.refine_where instead");
  PetscCall(require_key(time->origin, "end", &end));
  const Value *tolerance = value_find(time->origin, "tolerance");
  step = value_find(time->origin, "step");
  if (!step && !tolerance) RefuseValue(time->origin, " %s", "needs the key \"step\", or \"tolerance\"");
  if (tolerance) PetscCall(read_positive(reader->compiler, tolerance, &time->tolerance));
  if (tolerance && (time->tolerance < LEAST_TOLERANCE || time->tolerance > MOST_TOLERANCE))
    RefuseValue(tolerance, " must lie between %g and %g, not %g", LEAST_TOLERANCE, MOST_TOLERANCE, time->tolerance);
  if (!step) step = end;
  PetscCall(read_positive(reader->compiler, end, &grid->end));
  PetscCall(read_positive(reader->compiler, step, &grid->step));
  if (first_step_end(*grid) < SHORTEST_STEP || fmax(grid->end, grid->step) > LATEST_END)
    RefuseValue(time->origin, ": end and step must lie within the limits of %g and %g; choose other units",
                SHORTEST_STEP, LATEST_END);
  if (grid->end / grid->step > MOST_STEPS)
    RefuseValue(step, " makes %.3g steps, more than the limit of %g", grid->end / grid->step, MOST_STEPS);
  time->initial_origin = value_find(time->origin, "initial");
  const char *initial = "";
  PetscCall(read_text(time->initial_origin, &initial));
  time->starts_steady =
      strcasecmp(initial, "steady") == 0 && !value_find(value_find(reader->document->root, "define"), initial);
  if (!time->starts_steady) PetscCall(read_timed_expression(reader->compiler, time->initial_origin, &time->initial));
  PetscCall(read_integer(reader->compiler, value_find(time->origin, "checkpoint_every"), 1, INT_MAX,
                         &time->checkpoint_every));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode require_times_on_steps(const TimeSettings *time, const OutputSettings *output) {
  PetscFunctionBeginUser;
  for (int k = 0; k < output->time_count && time->origin && time->tolerance == 0; k++) {
    const double at = output->times[k], steps = at / time->grid.step;
    if (at < time->grid.end && fabs(steps - round(steps)) > SAME_TIME * steps)
      RefuseValue(output->times_origin, " has %g, on which no step of %g ends; change it, or add time.tolerance", at,
                  time->grid.step);
  }
  if (output->time_count > 0 && output->times[output->time_count - 1] > time->grid.end * (1 + SAME_TIME))
    warn(WARNING_IDLE_SETTING, "%s has %g, but the run ends at %g", value_label(output->times_origin).text,
         output->times[output->time_count - 1], time->grid.end);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_adapt(const ProblemReader *reader, AdaptSettings *settings) {
  PetscFunctionBeginUser;
  enum { MAX_CYCLES = 1000 };
  Value *adapt = value_find(reader->document->root, "adapt"), *max_dofs = value_find(adapt, "max_dofs"), *cycles;
  *settings = (AdaptSettings){adapt, 1, INFINITY};
  if (!adapt) PetscFunctionReturn(PETSC_SUCCESS);
  if (max_dofs) PetscCall(read_positive(reader->compiler, max_dofs, &settings->max_dofs));
  PetscCall(key_or_default(reader->document, adapt, "cycles", max_dofs ? "100" : "10", &cycles));
  PetscCall(read_integer(reader->compiler, cycles, 1, MAX_CYCLES, &settings->cycles));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_solver(const ProblemReader *reader, SolverSettings *solver, OperatorSettings *operator_settings,
                           HardwareSettings *hardware) {
  PetscFunctionBeginUser;
  const Value *section = value_find(reader->document->root, "solver"), *tolerance = value_find(section, "tolerance");
  int choice;
  PetscCall(read_positive(reader->compiler, tolerance, &solver->tolerance));
  if (solver->tolerance >= 1) RefuseValue(tolerance, " must be below 1, not %g", solver->tolerance);
  PetscCall(read_integer(reader->compiler, value_find(section, "max_iterations"), 1, INT_MAX, &solver->max_iterations));
  const Value *preconditioner = value_find(section, "preconditioner");
  PetscCall(read_choice(preconditioner, preconditioner_names, &choice));
  solver->preconditioner = (PreconditionerType)choice;
  if (choice == PRECONDITIONER_DIRECT && !cholesky_is_built_in())
    RefuseValue(preconditioner, " is %s, but this build has no CHOLMOD; use multigrid, or see docs/installing.md",
                preconditioner_names[choice]);
  hardware->device_origin = value_find(section, "device");
  PetscCall(read_choice(hardware->device_origin, device_choices, &choice));
  hardware->device = (DeviceChoice)choice;
  PetscCall(read_choice(value_find(section, "scatter"), scatter_choices, &choice));
  operator_settings->atomic = choice == 1;
  PetscCall(read_choice(value_find(section, "kernel"), kernel_choices, &choice));
  operator_settings->structure = choice == 1 ? STRUCTURE_NONE : STRUCTURE_LARGE;
  hardware->exchange_origin = value_find(section, "exchange");
  PetscCall(read_choice(hardware->exchange_origin, exchange_choices, &choice));
  hardware->exchange = (ExchangeChoice)choice;
  PetscFunctionReturn(PETSC_SUCCESS);
}
