#include "app/output/directory.h"
#include "problem/yaml/yaml.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const file_names[OUTPUT_FILE_COUNT] = {
    "solution.vtu", "step.vtu", "solution.pvd", "history.csv", "checkpoint.h5", "problem.yaml", "summary.json"};
static const char PROBLEM_HEADING[] = "# Written by tessera: the problem with its overrides and defaults filled in.\n";
enum { LONGEST_NAME = 64 };

static Path path_in(const Directory *directory, const char *prefix, const char *name) {
  Path path;
  snprintf(path.text, sizeof path.text, "%.*s/%s%s", (int)sizeof path.text - LONGEST_NAME, directory->path.text, prefix,
           name);
  return path;
}

Path directory_file(const Directory *directory, OutputFile file) {
  return path_in(directory, "", file == STEP_FILE ? directory->step_name : file_names[file]);
}

static Path draft_path(const Directory *directory, int file) { return path_in(directory, ".draft.", file_names[file]); }
static Path lock_path(const Directory *directory) { return path_in(directory, ".", "lock"); }

static bool same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* These return what went wrong, or NULL. */
static const char *make_directories(Directory *directory) {
  Path path = directory->path;
  for (char *end = path.text + 1;; end++) {
    if (*end && *end != '/') continue;
    const char separator = *end;
    *end = '\0';
    struct stat status;
    if (stat(path.text, &status) != 0) {
      if (mkdir(path.text, 0777) == 0)
        directory->created_levels++;
      else if (errno != EEXIST)
        return strerror(errno);
    }
    if (!separator) return NULL;
    *end = separator;
  }
}

/* The system drops the lock of a run that is killed. */
static const char *take_lock(Directory *directory) {
  const Path path = lock_path(directory);
  for (;;) {
    directory->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (directory->lock < 0) return strerror(errno);
    /* Some cluster file systems have no locks; a run must still work there. */
    if (flock(directory->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(directory->lock);
      return "another run is using it";
    }
    struct stat held, named; /* they differ if the last run removed the file just now */
    directory->locked = fstat(directory->lock, &held) == 0 && stat(path.text, &named) == 0 && same_file(&held, &named);
    if (directory->locked) return NULL;
    close(directory->lock);
  }
}

static bool begins_with(const char *path, const char *heading) {
  char line[sizeof PROBLEM_HEADING] = "";
  FILE *file = fopen(path, "r");
  const bool ours = file && fgets(line, sizeof line, file) && strncmp(line, heading, strlen(heading)) == 0;
  if (file) fclose(file);
  return ours;
}

static const char *check_files(const Directory *directory) {
  if (access(directory->path.text, W_OK) != 0) return strerror(errno);
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++) {
    struct stat status;
    const Path path = directory_file(directory, file);
    unlink(draft_path(directory, file).text); /* of a run that was killed */
    if (file == STEP_FILE || stat(path.text, &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) return "a directory in it has the name of a result file";
    if (file == PROBLEM_FILE && !begins_with(path.text, PROBLEM_HEADING))
      return "the run would overwrite a problem.yaml there that it did not write";
  }
  return NULL;
}

PetscErrorCode directory_claim(const Value *setting, Directory *directory) {
  PetscFunctionBeginUser;
  *directory = (Directory){0};
  size_t length = strlen(setting->text);
  if (length + LONGEST_NAME >= sizeof(Path)) RefuseValue(setting, " %s", "is too long a path");
  while (length > 1 && setting->text[length - 1] == '/') length--;
  memcpy(directory->path.text, setting->text, length);
  char message[MESSAGE_BYTES] = "";
  if (is_first_rank()) {
    const char *trouble = make_directories(directory);
    if (!trouble) trouble = take_lock(directory);
    if (!trouble) trouble = check_files(directory);
    if (trouble)
      snprintf(message, sizeof message, "%s: cannot write to \"%.700s\": %s", value_label(setting).text,
               directory->path.text, trouble);
  }
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Path directory_draft(Directory *directory, OutputFile file) {
  directory->drafted[file] = true;
  return draft_path(directory, file);
}

PetscErrorCode directory_require(const Directory *directory, OutputFile file, bool is_written) {
  char message[MESSAGE_BYTES] = "";
  if (!is_written)
    snprintf(message, sizeof message, "cannot write %.1000s: %s", directory_file(directory, file).text,
             strerror(errno));
  return fail_together(PETSC_ERR_FILE_WRITE, message);
}

PetscErrorCode directory_draft_text(Directory *directory, OutputFile file, bool (*write_text)(const void *, FILE *),
                                    const void *content) {
  const Path path = directory_draft(directory, file);
  FILE *stream = is_first_rank() ? fopen(path.text, "w") : NULL;
  const bool written = stream && write_text(content, stream), closed = stream && fclose(stream) == 0;
  return directory_require(directory, file, !is_first_rank() || (written && closed));
}

static bool write_problem(const void *root, FILE *stream) {
  return fputs(PROBLEM_HEADING, stream) >= 0 && yaml_write(root, stream);
}

static bool write_summary(const void *summary, FILE *stream) {
  return json_dumpf(summary, stream, JSON_INDENT(2)) == 0 && fputc('\n', stream) != EOF;
}

PetscErrorCode directory_draft_problem(Directory *directory, const Problem *problem) {
  return directory_draft_text(directory, PROBLEM_FILE, write_problem, problem->document.root);
}

PetscErrorCode directory_draft_summary(Directory *directory, const json_t *summary) {
  return directory_draft_text(directory, SUMMARY_FILE, write_summary, summary);
}

void directory_remove(const Directory *directory, OutputFile file) {
  if (is_first_rank()) unlink(directory_file(directory, file).text);
}

void directory_remove_history(const Directory *directory) {
  const Path path = directory_file(directory, HISTORY_FILE);
  directory_remove(directory, CHECKPOINT_FILE);
  if (is_first_rank() && (begins_with(path.text, "cycle,ranks,") || begins_with(path.text, "time,ranks,")))
    unlink(path.text);
}

bool sync_file(const char *path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const bool synced = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  return synced;
}

PetscErrorCode directory_publish(Directory *directory) {
  PetscFunctionBeginUser;
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++)
    if (directory->drafted[file])
      PetscCall(directory_require(directory, file, !is_first_rank() || sync_file(draft_path(directory, file).text)));
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++) {
    if (!directory->drafted[file]) continue;
    PetscCall(directory_require(
        directory, file,
        !is_first_rank() || rename(draft_path(directory, file).text, directory_file(directory, file).text) == 0));
    directory->drafted[file] = false;
  }
  if (is_first_rank()) sync_file(directory->path.text); /* the new names; some file systems cannot, and need not */
  PetscFunctionReturn(PETSC_SUCCESS);
}

void directory_release(Directory *directory) {
  if (directory->locked) {
    for (int file = 0; file < OUTPUT_FILE_COUNT; file++)
      if (directory->drafted[file]) unlink(draft_path(directory, file).text);
    unlink(lock_path(directory).text);
    close(directory->lock);
  }
  Path path = directory->path;
  for (int level = 0; level < directory->created_levels && rmdir(path.text) == 0; level++) {
    char *slash = strrchr(path.text, '/');
    if (slash) *slash = '\0';
  }
  *directory = (Directory){0};
}
