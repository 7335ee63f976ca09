/* mpirun -n 3 overlap PROBLEM.yaml [KEY.PATH=VALUE]... : how much of the ghost exchange an apply hides. Only the middle
 * rank computes, so that it has the GPU to itself; the others only answer its messages, from the host. */
#include "app/hardware.h"
#include "device/memory.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "model/setup.h"
#include "physics/catalog.h"
#include "study/meshed_problem.h"

enum { TIMINGS = 9, REPEATS = 10 };

typedef struct {
  Model model;
  GhostedVector src, dst;
  bool computes;
} Rank;

static PetscErrorCode exchange(Rank *rank) {
  PetscFunctionBeginUser;
  PetscCall(update_ghosts(&rank->src));
  PetscCall(compress_sums(&rank->dst));
  PetscCall(zero_out_ghosts(&rank->src));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(Rank *rank) {
  return rank->computes ? operator_apply(rank->model.op, &rank->src, &rank->dst) : exchange(rank);
}

static PetscErrorCode apply_alone(Rank *rank) {
  PetscFunctionBeginUser;
  GhostPattern *pattern = &rank->model.layout.pattern;
  const int neighbors = pattern->neighbor_count;
  pattern->neighbor_count = 0;
  if (rank->computes) PetscCall(apply(rank));
  pattern->neighbor_count = neighbors;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode median_microseconds(Rank *rank, PetscErrorCode (*work)(Rank *), double *median) {
  PetscFunctionBeginUser;
  double times[TIMINGS];
  for (int t = 0; t < TIMINGS; t++) {
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    times[t] = MPI_Wtime();
    for (int i = 0; i < REPEATS; i++) PetscCall(work(rank));
    PetscCall(device_synchronize(rank->model.hardware.device));
    times[t] = 1e6 * (MPI_Wtime() - times[t]) / REPEATS;
  }
  PetscCall(PetscSortReal(TIMINGS, times));
  *median = times[TIMINGS / 2];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode measure(Rank *rank) {
  PetscFunctionBeginUser;
  const GhostPattern *pattern = &rank->model.layout.pattern;
  double cells, messages, both;
  PetscCall(vector_create(&rank->model.layout, &rank->src));
  PetscCall(vector_create(&rank->model.layout, &rank->dst));
  PetscCall(vector_randomize(&rank->src, 0));
  PetscCall(median_microseconds(rank, apply_alone, &cells));
  PetscCall(median_microseconds(rank, exchange, &messages));
  PetscCall(median_microseconds(rank, apply, &both));
  if (rank->computes)
    printf("%d DoFs, %zu bytes sent: cells %.0f us, exchange %.0f us, both %.0f us; %.0f%% hidden\n",
           pattern->owned_count,
           sizeof(double) * (pattern->ghost_count + pattern->export_start[pattern->neighbor_count]), cells, messages,
           both, 100 * (cells + messages - both) / messages);
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv) {
  if (argc < 2) return EXIT_FAILURE;
  PetscCall(PetscInitialize(NULL, NULL, NULL, NULL));
  int number, ranks;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &number));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCheck(ranks > 1, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "one rank exchanges nothing");
  Rank rank = {.computes = number == ranks / 2};
  Problem problem;
  Domain domain;
  Mesh mesh;
  Hardware hardware;
  PetscCall(problem_load(all_equations(), argv[1], (Overrides){argc - 2, (const char **)argv + 2}, &problem));
  PetscCall(choose_hardware(&problem.hardware, &hardware));
  PetscCall(domain_create(&problem, ANY_BASE_LEVEL, &domain));
  PetscCall(initial_mesh_create(&domain, hardware.device, &mesh));
  PetscCall(model_create(&domain, &mesh, rank.computes ? hardware : (Hardware){.device = ON_HOST}, &rank.model));
  PetscCall(measure(&rank));
  return (int)PetscFinalize();
}
