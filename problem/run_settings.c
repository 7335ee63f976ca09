#include "problem/run_settings.h"
#include "problem/values.h"
#include "solver/direct/cholesky.h"

PetscErrorCode read_time(const ProblemReader *reader, TimeSettings *time) {
  PetscFunctionBeginUser;
  static const double MOST_STEPS = 1e9, SHORTEST_STEP = 1e-60, LATEST_END = 1e60;
  TimeGrid *grid = &time->grid;
  Value *end, *step;
  time->origin = value_find(reader->document->root, "time");
  if (!time->origin) PetscFunctionReturn(PETSC_SUCCESS);
  if (value_find(reader->document->root, "adapt"))
    RefuseValue(time->origin, " %s", "cannot stand with adapt; refine with mesh.refine_where instead");
  PetscCall(require_key(time->origin, "end", &end));
  PetscCall(require_key(time->origin, "step", &step));
  PetscCall(read_positive(reader->compiler, end, &grid->end));
  PetscCall(read_positive(reader->compiler, step, &grid->step));
  if (first_step_end(*grid) < SHORTEST_STEP || fmax(grid->end, grid->step) > LATEST_END)
    RefuseValue(time->origin, ": end and step must lie within the limits of %g and %g; choose other units",
                SHORTEST_STEP, LATEST_END);
  if (grid->end / grid->step > MOST_STEPS)
    RefuseValue(step, " makes %.3g steps, more than the limit of %g", grid->end / grid->step, MOST_STEPS);
  time->initial_origin = value_find(time->origin, "initial");
  PetscCall(read_timed_expression(reader->compiler, time->initial_origin, &time->initial));
  PetscCall(read_integer(reader->compiler, value_find(time->origin, "checkpoint_every"), 1, INT_MAX,
                         &time->checkpoint_every));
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
