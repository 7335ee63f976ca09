#include "app/commands.h"
#include "app/leak_check.h"
#include "app/stop.h"
#include "device/gpu.h"
#include "device/node.h"
#include "device/profile.h"
#include "host/progress.h"
#include "operator/kernels/args.h"
#include "physics/catalog.h"
#include "problem/schema/json_schema.h"
#include "problem/warnings.h"
#include <omp.h>
#include <p4est_config.h>
#include <signal.h>
#include <unistd.h>

static void print_version(void) {
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Get_library_version(mpi, &length);
  printf("tessera %s\n", TESSERA_VERSION);
  printf("PETSc %d.%d.%d, %zu-bit indices\n", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR,
         8 * sizeof(PetscInt));
  printf("p4est %s\nMPI: %.*s\n", P4EST_VERSION, (int)strcspn(mpi, ",\n"), mpi);
  printf("CUDA %s\nCPU kernels: %s\n", gpu_runtime_version() ? gpu_runtime_version() : "is not built in",
         cpu_instruction_set());
}

static ExitStatus print_json_schema(void) {
  Schema schema;
  schema_create(all_equations(), &schema);
  return write_json_schema(&schema, stdout) ? EXIT_SOLVED : EXIT_FAILED;
}

/* If srun uses the wrong MPI plug-in, each of its tasks starts as a job of one rank. */
static PetscErrorCode warn_of_lone_tasks(void) {
  PetscFunctionBeginUser;
  int ranks;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
  if (ranks == 1 && tasks && strtol(tasks, NULL, 10) > 1)
    warn(WARNING_LONE_TASKS,
         "srun started %.20s tasks, but MPI sees one rank; give srun the --mpi of this MPI (see srun --mpi=list)",
         tasks);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode choose_threads(bool advises) {
  PetscFunctionBeginUser;
  Node node;
  PetscCall(node_query(PETSC_COMM_WORLD, &node));
  const char *wanted = getenv("OMP_NUM_THREADS");
  const bool is_given = wanted && *wanted;
  if (!is_given) omp_set_num_threads(node.threads);
  const int possible = is_given ? PetscMin(omp_get_max_threads(), node.threads_if_unbound) : node.threads_if_unbound;
  if (advises && possible >= 2 * node.threads)
    say("Note: mpirun has bound each rank to %d of the %d cores that it could use; set-up and output are faster with "
        "mpirun --bind-to none",
        node.threads, node.threads_if_unbound);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool needs_one_rank(Command command) { return command == COMMAND_INIT || command == COMMAND_REPORT; }

static PetscErrorCode run(const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  PetscCall(capture_errors());
  outlive_closed_pipes();
  PetscCall(profile_initialize());
  if (*arguments->mistake) Refuse("tessera: %s; see tessera --help", arguments->mistake);
  if (!needs_one_rank(arguments->command)) PetscCall(warn_of_lone_tasks());
  set_quiet(arguments->json);
  PetscCall(choose_threads(arguments->command == COMMAND_SOLVE));
  if (!arguments->json && arguments->command != COMMAND_INIT && is_first_rank() && isatty(STDOUT_FILENO))
    progress_start();
  if (arguments->command == COMMAND_SOLVE) PetscCall(run_solve(arguments, status));
  if (arguments->command == COMMAND_CHECK) PetscCall(run_check(arguments));
  if (arguments->command == COMMAND_BENCH) PetscCall(run_bench(arguments));
  if (arguments->command == COMMAND_INIT) PetscCall(run_init(arguments));
  if (arguments->command == COMMAND_REPORT) PetscCall(run_report(arguments));
  if (arguments->strict && *status == EXIT_SOLVED && has_warnings()) *status = EXIT_WARNED;
  PetscCall(gpu_close());
  PetscCall(PetscPopErrorHandler());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Open MPI guards a file's shared pointer with a semaphore that outlives the job. If a run is killed while it holds the
 * semaphore, every later run on the node hangs. We use no shared pointers, so we turn them off: only one component may
 * provide them, and its negative priority keeps it from being chosen. */
static void forgo_shared_file_pointers(void) {
  setenv("OMPI_MCA_sharedfp", "sm", false);
  setenv("OMPI_MCA_sharedfp_sm_priority", "-1", false);
}

static ExitStatus run_under_mpi(Arguments *arguments) {
  stop_hold_signal();
  forgo_shared_file_pointers();
  initialize_mpi();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (needs_one_rank(arguments->command)) PETSC_COMM_WORLD = MPI_COMM_SELF;
  if (needs_one_rank(arguments->command) && rank > 0) {
    finalize_mpi(false);
    return EXIT_SOLVED;
  }
  if (PetscInitialize(&arguments->petsc_count, &arguments->petsc_arguments, NULL, NULL)) return EXIT_BAD_INPUT;
  signal(SIGXFSZ, SIG_IGN); /* so that a limit on file sizes is reported like a full disk */
  ExitStatus status = EXIT_SOLVED;
  const PetscErrorCode code = run(arguments, &status);
  progress_stop();
  gpu_finish_waking();
  if (code)
    status = report_error(code);
  else if (PetscFinalize())
    status = EXIT_FAILED;
  finalize_mpi(code == PETSC_SUCCESS);
  return status;
}

int main(int argc, char **argv) {
  const char **assignments = calloc((size_t)argc + 1, sizeof *assignments);
  char **petsc_arguments = calloc((size_t)argc + 1, sizeof *petsc_arguments);
  ExitStatus status = EXIT_FAILED;
  if (assignments && petsc_arguments) {
    Arguments arguments;
    parse_arguments(argc, argv, assignments, petsc_arguments, &arguments);
    if (arguments.command == COMMAND_HELP) print_usage();
    if (arguments.command == COMMAND_VERSION) print_version();
    status = arguments.command < COMMAND_HELP      ? run_under_mpi(&arguments)
             : arguments.command == COMMAND_SCHEMA ? print_json_schema()
                                                   : EXIT_SOLVED;
  }
  free(assignments);
  free(petsc_arguments);
  return (int)status;
}
