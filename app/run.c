#include "app/run.h"
#include "device/gpu.h"
#include "device/node.h"

PetscErrorCode run_add_costs(Run *run) {
  PetscFunctionBeginUser;
  double bytes[2] = {process_peak_bytes(), (double)gpu_peak_bytes()};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  const double total = MPI_Wtime() - run->start;
  json_object_set_new(run->summary, "seconds",
                      json_pack("{sf sf sf sf}", "setup", run->setup_seconds, "solve", run->solve_seconds, "output",
                                total - run->setup_seconds - run->solve_seconds, "total", total));
  json_object_set_new(run->summary, "memory",
                      json_pack("{sI sI}", "host_bytes", (json_int_t)bytes[0], "device_bytes", (json_int_t)bytes[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_add_row(Run *run, double counter) {
  if (!run->has_own_checkpoint) directory_remove(&run->directory, CHECKPOINT_FILE);
  run->has_own_checkpoint = true;
  return history_append(&run->history, counter, run->summary);
}

PetscErrorCode fail_on_the_way(PetscErrorCode code, const char *when, double counter) {
  PetscFunctionBeginUser;
  PetscCheck(code != PETSC_ERR_USER_INPUT, PETSC_COMM_WORLD, PETSC_ERR_FP, "%s (%s %g)", last_error_message().text,
             when, counter);
  PetscFunctionReturn(code);
}
