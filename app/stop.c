#include "app/stop.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { GO_ON, OUT_OF_TIME, BY_USER_SIGNAL, BY_TERMINATION, BY_INTERRUPT };

static volatile sig_atomic_t request;
static double start, deadline = INFINITY;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void take_note(int number) {
  request = number == SIGINT ? BY_INTERRUPT : number == SIGTERM ? BY_TERMINATION : BY_USER_SIGNAL;
}

static void listen_to(int number) {
  sigaction(number, &(struct sigaction){.sa_handler = take_note, .sa_flags = SA_RESTART}, NULL);
}

static void mask_user_signal(int how) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(how, &set, NULL);
}

void stop_hold_signal(void) {
  start = now();
  mask_user_signal(SIG_BLOCK);
}

void stop_listen(double max_seconds) {
  deadline = start + max_seconds;
  listen_to(SIGUSR1);
  mask_user_signal(SIG_UNBLOCK);
}

/* A second Ctrl-C ends the run at once. */
void stop_on_termination(void) {
  listen_to(SIGTERM);
  if (!request)
    sigaction(SIGINT, &(struct sigaction){.sa_handler = take_note, .sa_flags = SA_RESTART | SA_RESETHAND}, NULL);
}

PetscErrorCode stop_requested(const char **cause) {
  PetscFunctionBeginUser;
  static const char *const causes[] = {NULL, "--max-seconds", "SIGUSR1", "SIGTERM", "SIGINT"};
  int agreed = request ? request : now() >= deadline ? OUT_OF_TIME : GO_ON;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &agreed, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD));
  *cause = causes[agreed];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whoever read the output has gone, as `head` does. The run goes on, for its results are in its files. */
static void discard_output(int number) {
  (void)number;
  const int cause = errno;
  struct pollfd streams[] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
  poll(streams, 2, 0);
  for (int k = 0; k < 2; k++)
    if (streams[k].revents) dup2(open("/dev/null", O_WRONLY), streams[k].fd);
  errno = cause;
}

void outlive_closed_pipes(void) {
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = discard_output, .sa_flags = SA_RESTART}, NULL);
}
