#include "partition/cad/run_mesher.h"
#include "partition/cad/protocol.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void find_mesher(char path[PATH_MAX]) {
  char program[PATH_MAX] = "";
  const char *slash = realpath("/proc/self/exe", program) ? strrchr(program, '/') : NULL;
  snprintf(path, PATH_MAX, "%.*s/" MESHER_NAME, slash ? (int)(slash - program) : 0, program);
}

bool has_mesher(void) {
  char path[PATH_MAX];
  find_mesher(path);
  return access(path, X_OK) == 0;
}

static json_t *failure(const char *what, const char *cause) {
  return json_pack("{so ss}", "error", json_sprintf("%s: %s", what, cause), "blame", "cad");
}

/* Returns an errno, or 0. */
static int start(char **arguments, int output, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const int error = posix_spawn(child, arguments[0], &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static json_t *await_answer(pid_t child, FILE *output) {
  enum { NOT_LOADED = 127 };
  json_t *answer = output ? json_loadf(output, 0, NULL) : NULL;
  int status = 0;
  if (output) fclose(output);
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (answer) return answer;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    return failure("cannot be meshed", "the mesher was killed, perhaps for lack of memory; try a larger mesh.size");
  if (WIFSIGNALED(status))
    return failure("is broken, or cannot be meshed; Gmsh has crashed", strsignal(WTERMSIG(status)));
  return failure("cannot be meshed", WEXITSTATUS(status) == NOT_LOADED ? "the mesher lacks Gmsh's libraries"
                                                                       : "Gmsh ended before it had finished");
}

json_t *run_mesher(const CadFile *file, json_t *request, const char *cad_path, const char *mesh_path) {
  char path[PATH_MAX];
  int ends[2];
  pid_t child;
  find_mesher(path);
  if (pipe2(ends, O_CLOEXEC) != 0) return failure("cannot be given to the mesher", strerror(errno));
  json_object_update_new(request, json_pack("{ss sf}", "format", file->format, "millimeters", file->millimeters));
  char *arguments[] = {path, json_dumps(request, JSON_COMPACT), (char *)cad_path, (char *)mesh_path, NULL};
  const int error = start(arguments, ends[1], &child);
  free(arguments[1]);
  close(ends[1]);
  if (error) close(ends[0]);
  json_t *answer =
      error ? failure("cannot be given to the mesher", strerror(error)) : await_answer(child, fdopen(ends[0], "r"));
  json_object_set_new(answer, "unit", file->unit ? json_string(file->unit) : json_null());
  return answer;
}
