/* unit_tests SUITE [PATTERN]: runs one suite, or its tests that match the pattern. Exits with 77 without a wanted GPU.
 */
#include "app/leak_check.h"
#include "device/gpu.h"
#include "tests/unit/support.h"

enum { EXIT_SKIPPED = 77 };

static const struct {
  const char *name;
  int (*run)(void);
} suites[] = {{"expression", run_expression_tests},
              {"schedule", run_schedule_tests},
              {"dofs", run_dofs_tests},
              {"ghost", run_ghost_tests},
              {"kernels", run_kernel_tests},
              {"loop", run_loop_tests},
              {"masks", run_mask_tests},
              {"hanging", run_hanging_tests},
              {"multigrid", run_multigrid_tests},
              {"blocks", run_block_tests},
              {"launcher", run_launcher_tests},
              {"tiles", run_tile_tests},
              {"elasticity", run_elasticity_tests},
              {"simplices", run_simplex_tests},
              {"bisection", run_bisection_tests},
              {"jacobian", run_jacobian_tests},
              {"tangents", run_tangents_tests},
              {"gpu_choice", run_gpu_choice_tests},
              {"device", run_device_tests}};

/* For the list with which scripts/test ends. */
static void log_missing_gpu(void) {
  const char *path = getenv("TESSERA_SKIP_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  fputs("no GPU can be used\tthe unit tests on the GPU\n", log);
  fclose(log);
}

static int run_suite(const char *name) {
  const char *wanted = getenv("TESSERA_DEVICE"), *missing = NULL;
  test_device = wanted && strcmp(wanted, "cuda") == 0 ? ON_GPU : ON_HOST;
  if (test_device == ON_GPU && gpu_open(PETSC_COMM_WORLD, &missing)) return EXIT_FAILURE;
  if (missing) {
    say("skipped: %s", missing);
    log_missing_gpu();
    return EXIT_SKIPPED;
  }
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(suites); s++)
    if (strcmp(name, suites[s].name) == 0) return suites[s].run() ? EXIT_FAILURE : EXIT_SUCCESS;
  say("tests/unit/main.c lists no suite named %s", name);
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  if (argc < 2) return EXIT_FAILURE;
  initialize_mpi();
  if (PetscInitialize(NULL, NULL, NULL, NULL)) return EXIT_FAILURE;
  if (argc > 2) cmocka_set_test_filter(argv[2]);
  int status = run_suite(argv[1]);
  if (PetscFinalize()) status = EXIT_FAILURE;
  finalize_mpi(status == EXIT_SUCCESS);
  return status;
}
