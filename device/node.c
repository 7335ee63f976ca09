#include "device/node.h"
#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

/* Under OMP_PROC_BIND or OMP_PLACES, OpenMP has already bound this thread to one of the rank's places. */
static cpu_set_t cores_of_rank(void) {
  cpu_set_t cores;
  int numbers[CPU_SETSIZE];
  CPU_ZERO(&cores);
  (void)sched_getaffinity(0, sizeof cores, &cores); /* an empty set gives one thread */
  for (int place = 0; place < omp_get_num_places() && omp_get_place_num_procs(place) <= CPU_SETSIZE; place++) {
    omp_get_place_proc_ids(place, numbers);
    for (int k = 0; k < omp_get_place_num_procs(place); k++) CPU_SET(numbers[k], &cores);
  }
  return cores;
}

PetscErrorCode node_query(MPI_Comm comm, Node *node) {
  PetscFunctionBeginUser;
  MPI_Comm shared;
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared));
  PetscCallMPI(MPI_Comm_size(shared, &node->ranks));
  cpu_set_t mine = cores_of_rank(), all, of_launcher;
  PetscCallMPI(MPI_Allreduce(&mine, &all, sizeof mine, MPI_BYTE, MPI_BOR, shared));
  const int own_cores = CPU_COUNT(&mine), fair_share = CPU_COUNT(&all) / node->ranks;
  node->threads = PetscMax(1, PetscMin(own_cores, fair_share));
  const bool by_open_mpi =
      getenv("OMPI_COMM_WORLD_SIZE") && sched_getaffinity(getppid(), sizeof of_launcher, &of_launcher) == 0;
  node->threads_if_unbound = by_open_mpi ? CPU_COUNT(&of_launcher) / node->ranks : node->threads;
  PetscCallMPI(MPI_Comm_free(&shared));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A control group's limit also holds for the groups inside it, so this checks every group up to the root. */
static double lowest_limit(const char *mount, char *group, const char *file_name) {
  double lowest = INFINITY;
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    *end = '\0';
    char path[2 * PETSC_MAX_PATH_LEN], text[32];
    snprintf(path, sizeof path, "%s%s/%s", mount, group, file_name);
    FILE *file = fopen(path, "r");
    if (!file) continue;
    const double limit = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    if (limit > 0) lowest = fmin(lowest, limit);
    fclose(file);
  }
  return lowest;
}

double node_memory_bytes(void) {
  double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  FILE *groups = fopen("/proc/self/cgroup", "r");
  if (!groups) return bytes;
  char line[PETSC_MAX_PATH_LEN];
  while (fgets(line, sizeof line, groups)) {
    line[strcspn(line, "\n")] = '\0';
    char *version_1 = strstr(line, ":memory:");
    if (version_1)
      bytes =
          fmin(bytes, lowest_limit("/sys/fs/cgroup/memory", strchr(version_1 + 1, ':') + 1, "memory.limit_in_bytes"));
    if (strncmp(line, "0::", 3) == 0) bytes = fmin(bytes, lowest_limit("/sys/fs/cgroup", line + 3, "memory.max"));
  }
  fclose(groups);
  return bytes;
}

double process_peak_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * (double)usage.ru_maxrss;
}
