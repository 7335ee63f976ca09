/* Each check of device/ fires. Launches are those of a debug build, whatever this build is. */
#undef NDEBUG
#include "device/loop.h"
#include "tests/unit/support.h"

extern GpuKernel guarded_kernel;

static PetscErrorCode launch(LaunchShape shape, int index) {
  return gpu_launch(LAUNCH_SITE, GPU_KERNEL(guarded_kernel), shape, (void *[]){&index});
}

static void assert_failure(PetscErrorCode code, const char *culprit, const char *cause) {
  const Label message = last_error_message();
  assert_int_not_equal(code, PETSC_SUCCESS);
  if (!strstr(message.text, culprit) || !strstr(message.text, cause) || !strstr(message.text, "rank 0"))
    fail_msg("%s", message.text);
}

TEST(launches_are_checked_against_the_limits) {
  OK(launch((LaunchShape){1, 128, 100000}, 0));
  assert_failure(launch((LaunchShape){1, 256, 0}, 0), "guarded at", "256 threads");
  assert_failure(launch((LaunchShape){1, 32, 1000000}, 0), "test_device.c:", "1000000 bytes of shared memory");
  assert_failure(launch((LaunchShape){(size_t)1 << 32, 32, 0}, 0), "guarded at", "blocks");
  OK(launch((LaunchShape){0, 32, 0}, 99)); /* no blocks: the assertion would fail if anything ran */
}

TEST(failed_calls_are_named) {
  void *pointer;
  assert_failure(gpu_allocate((size_t)1 << 50, &pointer), "GPU", "out of memory");
  assert_failure(gpu_zero(NULL, 8), "cudaMemsetAsync", "gpu_cuda.c:");
}

/* Last, as the GPU is unusable afterwards. */
TEST(a_failed_assertion_is_blamed_on_its_launch) {
  assert_failure(launch((LaunchShape){1, 1, 0}, 10), "guarded failed at", "assert");
  assert_non_null(strstr(last_error_message().text, "test_device.c:"));
}

int run_device_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(launches_are_checked_against_the_limits),
                                     cmocka_unit_test(failed_calls_are_named),
                                     cmocka_unit_test(a_failed_assertion_is_blamed_on_its_launch)};
  return capture_errors() || cmocka_run_group_tests(tests, NULL, NULL);
}
