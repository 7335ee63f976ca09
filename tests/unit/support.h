/* What the unit tests share. TESSERA_DEVICE, cpu or cuda, says where they run. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/setup.h"

#define OK(call) assert_int_equal(call, PETSC_SUCCESS)
#define TEST(name) static void name(__attribute__((unused)) void **state)
#define assert_below(value, bound)                                                                                     \
  do {                                                                                                                 \
    if (!((value) <= (bound))) fail_msg("%s is %g, not below %g", #value, (double)(value), (double)(bound));           \
  } while (0)

/* The sanitizers look at paths, which are the same at higher degrees, and the dense reference is slow under them. */
#ifdef TESSERA_SANITIZE
#define HIGHEST_DEGREE_IN(dim) ((dim) == 3 ? 3 : MAX_DEGREE)
#else
#define HIGHEST_DEGREE_IN(dim) MAX_DEGREE
#endif

extern Device test_device;
/* What `solver.kernel: auto` means in the fixtures. */
extern Structure test_structure;

typedef struct {
  char text[2048];
  Problem problem;
  Domain domain;
  Mesh mesh;
  Model model;
} Fixture;

/* Builds the model of a problem file, whose text comes from the format. */
__attribute__((format(printf, 2, 3))) void fixture_create(Fixture *fixture, const char *format, ...);
void fixture_rebuild_operator(Fixture *fixture, OperatorSettings settings);
void fixture_destroy(Fixture *fixture);

/* The largest difference, over the largest entry of `expected`, which is on the host. */
double relative_difference(const GhostedVector *actual, const GhostedVector *expected);
/* Of the apply on a random vector, and of the diagonal. */
double apply_error(const Fixture *fixture);
double diagonal_error(const Fixture *fixture);
/* Of the FP32 operator against the FP64 one. */
double fp32_error(const Fixture *fixture);

int run_expression_tests(void);
int run_schedule_tests(void);
int run_dofs_tests(void);
int run_ghost_tests(void);
int run_block_tests(void);
int run_kernel_tests(void);
int run_loop_tests(void);
int run_mask_tests(void);
int run_hanging_tests(void);
int run_multigrid_tests(void);
int run_launcher_tests(void);
int run_tile_tests(void);
int run_elasticity_tests(void);
int run_gpu_choice_tests(void);
int run_device_tests(void);
int run_simplex_tests(void);
int run_bisection_tests(void);
int run_jacobian_tests(void);
int run_tangents_tests(void);
