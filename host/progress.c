#include "host/progress.h"
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

enum { DEEPEST = 8 };
/* The lines become rarer as the run grows longer. */
static const double SILENT_SECONDS = 2, SILENT_SHARE = 0.05;

typedef struct {
  const char *name, *step;
  double share;
} Activity;

static struct {
  pthread_mutex_t lock;
  pthread_cond_t stopped;
  pthread_t thread;
  bool is_on;
  double start, last_output;
  int depth;
  Activity activities[DEEPEST + 1]; /* the last stands for all deeper ones */
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static Activity *innermost(void) { return &progress.activities[progress.depth < DEEPEST ? progress.depth : DEEPEST]; }

static void print_activity(const Activity *activity) {
  char share[16] = "";
  if (activity->share > 0) snprintf(share, sizeof share, ", %.0f%%", 100 * activity->share);
  printf("  after %.0f s: %s%s%s%s\n", now() - progress.start, activity->name, activity->step ? ", " : "",
         activity->step ? activity->step : "", share);
  fflush(stdout);
}

static void *report(void *unused) {
  pthread_mutex_lock(&progress.lock);
  while (progress.is_on) {
    const double due = progress.last_output + fmax(SILENT_SECONDS, SILENT_SHARE * (now() - progress.start));
    if (now() >= due) {
      if (innermost()->name) print_activity(innermost());
      progress.last_output = now();
      continue;
    }
    const struct timespec until = {(time_t)due, (long)(1e9 * (due - floor(due)))};
    pthread_cond_clockwait(&progress.stopped, &progress.lock, CLOCK_MONOTONIC, &until);
  }
  pthread_mutex_unlock(&progress.lock);
  return unused;
}

#define WITH_LOCK(statement)                                                                                           \
  do {                                                                                                                 \
    pthread_mutex_lock(&progress.lock);                                                                                \
    statement;                                                                                                         \
    pthread_mutex_unlock(&progress.lock);                                                                              \
  } while (0)

void progress_start(void) {
  progress.start = progress.last_output = now();
  WITH_LOCK(progress.is_on = pthread_create(&progress.thread, NULL, report, NULL) == 0);
}

void progress_stop(void) {
  if (!progress.is_on) return;
  WITH_LOCK(progress.is_on = false);
  pthread_cond_signal(&progress.stopped);
  pthread_join(progress.thread, NULL);
}

void progress_begin(const char *activity) { WITH_LOCK(progress.depth++; *innermost() = (Activity){.name = activity}); }
void progress_end(void) { WITH_LOCK(progress.depth--); }
void progress_step(const char *step) { WITH_LOCK(innermost()->step = step); }
void progress_share(double share) { WITH_LOCK(innermost()->share = share); }
void progress_note_output(void) { WITH_LOCK(progress.last_output = now()); }
