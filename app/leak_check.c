#include "app/leak_check.h"
#include <mpi.h>
#include <stddef.h>

#ifdef TESSERA_SANITIZE
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

static bool is_over;

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer asks for these names. */

/* The usual status, 1, is one that the program itself ends with. */
const char *__asan_default_options(void) { return "exitcode=23:print_suppressions=0"; }

/* Open MPI's libraries and components. A line hides every leak whose stack passes through a library of that name, so
 * none may name PETSc's library: our own arrays come from its PetscMalloc. */
const char *__lsan_default_suppressions(void) {
  return "leak:libmpi.so\n"
         "leak:libopen-pal.so\n"
         "leak:libopen-rte.so\n"
         "leak:libpmix.so\n"
         "leak:/mca_*.so\n";
}

int __lsan_is_turned_off(void) { return is_over; }

/* NOLINTEND(bugprone-reserved-identifier) */

void leak_check_pause(void) { __lsan_disable(); }
void leak_check_resume(void) { __lsan_enable(); }
void leak_check_waive(void) { is_over = true; }

static void end_leak_check(bool check_for_leaks) {
  if (check_for_leaks && !is_over) __lsan_do_leak_check();
  is_over = true;
}
#else
void leak_check_pause(void) {}
void leak_check_resume(void) {}
void leak_check_waive(void) {}
static void end_leak_check(bool check_for_leaks) { (void)check_for_leaks; }
#endif

/* Some of what MPI leaks at its start comes through the C library, where the sanitizer loses the stack. */
void initialize_mpi(void) {
  int threading;
  leak_check_pause();
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
  leak_check_resume();
}

/* The check comes first, because MPI_Finalize unloads the components that the suppressions name. */
void finalize_mpi(bool check_for_leaks) {
  end_leak_check(check_for_leaks);
  MPI_Finalize();
}
