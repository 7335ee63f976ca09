#include "app/output/directory.h"
#include "host/folders.h"
#include "problem/yaml/yaml.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const file_names[OUTPUT_FILE_COUNT] = {
    "solution.vtu", "step.vtu", "solution.pvd", "history.csv", "checkpoint.h5", "problem.yaml",
    "summary.json", "line.csv", "cases.csv",    "cases.json",  "report.html"};
static const char LOCK_NAME[] = ".lock";
#define DRAFT_PREFIX ".draft."
enum { LONGEST_NAME = 64, DRAFT_DIGITS = 16 };

static Path path_in(const Directory *directory, const char *name) {
  Path path;
  snprintf(path.text, sizeof path.text, "%.*s/%.*s", (int)sizeof path.text - LONGEST_NAME, directory->path.text,
           LONGEST_NAME - 2, name);
  return path;
}

static const char *file_name(const Directory *directory, OutputFile file) {
  return file == STEP_FILE ? directory->step_name : file == LINE_FILE ? directory->line_name : file_names[file];
}

static Phrase draft_name(const Directory *directory, OutputFile file) {
  Phrase name;
  snprintf(name.text, sizeof name.text, DRAFT_PREFIX "%0*" PRIx64 ".%s", DRAFT_DIGITS, directory->drafts[file],
           file_names[file]);
  return name;
}

/* The first release's drafts had no number. */
static bool is_draft_name(const char *name) {
  if (strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) != 0) return false;
  name += strlen(DRAFT_PREFIX);
  if (strspn(name, "0123456789abcdef") == DRAFT_DIGITS && name[DRAFT_DIGITS] == '.') name += DRAFT_DIGITS + 1;
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++)
    if (strcmp(name, file_names[file]) == 0) return true;
  return false;
}

/* ROMIO takes whatever precedes a colon for the name of a file system. */
Path directory_path_for_mpi(const Directory *directory, Path file) {
  Path path;
  if (directory->alias <= 0) return file;
  snprintf(path.text, sizeof path.text, "/proc/self/fd/%d%.*s", directory->alias, LONGEST_NAME,
           strrchr(file.text, '/'));
  return path;
}

Path directory_file(const Directory *directory, OutputFile file) {
  return path_in(directory, file_name(directory, file));
}

static Path draft_path(const Directory *directory, int file) {
  return path_in(directory, draft_name(directory, file).text);
}
static Path lock_path(const Directory *directory) { return path_in(directory, LOCK_NAME); }

static Author author_here(const Directory *directory, OutputFile file) {
  return author_of(directory_file(directory, file).text, file);
}

/* On the first rank: whether the lock file is still the one that this run has open. */
static bool holds_lock(const Directory *directory) {
  struct stat held, named;
  return fstat(directory->lock, &held) == 0 && stat(lock_path(directory).text, &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* These return what went wrong, or NULL. */
static const char *make_directories(Directory *directory) {
  Path path = directory->path;
  const int error = make_folders(path.text, &directory->created_levels);
  return error ? strerror(error) : NULL;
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
    directory->locked = holds_lock(directory); /* not if the last run removed the file just now */
    if (directory->locked) return NULL;
    close(directory->lock);
  }
}

static const char *open_and_tidy(Directory *directory) {
  directory->handle = open(directory->path.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (directory->handle < 0 || access(directory->path.text, W_OK) != 0) return strerror(errno);
  DIR *folder = opendir(directory->path.text);
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    if (is_draft_name(entry->d_name)) unlinkat(directory->handle, entry->d_name, 0); /* of a run that was killed */
  if (folder) closedir(folder);
  if (getentropy(&directory->last_draft, sizeof directory->last_draft) != 0) return strerror(errno);
  directory->last_draft /= 2; /* so that the count never wraps to 0 */
  return NULL;
}

/* `trouble` is the first rank's, or NULL. */
static PetscErrorCode refuse_directory(const Directory *directory, const char *trouble) {
  char message[MESSAGE_BYTES] = "";
  if (trouble)
    snprintf(message, sizeof message, "%s: cannot write to \"%.700s\": %.280s", value_label(directory->setting).text,
             directory->path.text, trouble);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}

PetscErrorCode directory_claim(const Value *setting, Directory *directory) {
  PetscFunctionBeginUser;
  *directory = (Directory){.setting = setting};
  size_t length = strlen(setting->text);
  if (length + LONGEST_NAME >= sizeof(Path)) RefuseValue(setting, " %s", "is too long a path");
  while (length > 1 && setting->text[length - 1] == '/') length--;
  memcpy(directory->path.text, setting->text, length);
  const char *trouble = NULL;
  if (is_first_rank()) {
    trouble = make_directories(directory);
    if (!trouble) trouble = take_lock(directory);
    if (!trouble) trouble = open_and_tidy(directory);
  }
  PetscCall(refuse_directory(directory, trouble));
  PetscCallMPI(MPI_Bcast(&directory->last_draft, 1, MPI_UINT64_T, 0, PETSC_COMM_WORLD));
  if (strchr(directory->path.text, ':'))
    directory->alias = open(directory->path.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
  PetscFunctionReturn(PETSC_SUCCESS);
}

Author directory_author(const Directory *directory, OutputFile file) {
  int author = is_first_rank() ? (int)author_here(directory, file) : 0;
  MPI_Bcast(&author, 1, MPI_INT, 0, PETSC_COMM_WORLD);
  return (Author)author;
}

PetscErrorCode directory_reserve(const Directory *directory, OutputFile file) {
  if (directory_author(directory, file) != BY_USER) return PETSC_SUCCESS;
  struct stat status;
  Label trouble;
  const bool is_link = lstat(directory_file(directory, file).text, &status) == 0 && S_ISLNK(status.st_mode);
  snprintf(trouble.text, sizeof trouble.text,
           "the run would overwrite a %s there that %s; move it, or choose another output.directory",
           file_name(directory, file), is_link ? "is a symbolic link" : "it did not write");
  return refuse_directory(directory, is_first_rank() ? trouble.text : NULL);
}

/* `trouble` is why this rank cannot write the file, or NULL. A lost lock explains any trouble, so it comes first. */
static PetscErrorCode fail_to_write(const Directory *directory, OutputFile file, const char *trouble) {
  char message[MESSAGE_BYTES] = "";
  if (is_first_rank() && !holds_lock(directory))
    snprintf(message, sizeof message,
             "the output directory %.1000s or its %s was removed during the run, and another run may have taken it; "
             "this run stops, and leaves it as it is",
             directory->path.text, LOCK_NAME);
  else if (trouble)
    snprintf(message, sizeof message, "cannot write %.1000s: %s", directory_file(directory, file).text, trouble);
  return fail_together(PETSC_ERR_FILE_WRITE, message);
}

PetscErrorCode directory_require(const Directory *directory, OutputFile file, bool is_written) {
  return fail_to_write(directory, file, is_written ? NULL : strerror(errno));
}

static PetscErrorCode spare_users_file(const Directory *directory, OutputFile file) {
  const bool is_users = is_first_rank() && author_here(directory, file) == BY_USER;
  return fail_to_write(directory, file, is_users ? "a file that Tessera did not write has appeared there" : NULL);
}

static void drop_draft(Directory *directory, OutputFile file) {
  if (directory->drafts[file] && is_first_rank()) unlinkat(directory->handle, draft_name(directory, file).text, 0);
  directory->drafts[file] = 0;
}

PetscErrorCode directory_draft(Directory *directory, OutputFile file, Path *draft) {
  drop_draft(directory, file);
  directory->drafts[file] = ++directory->last_draft;
  *draft = directory_path_for_mpi(directory, draft_path(directory, file));
  return fail_to_write(directory, file, NULL);
}

PetscErrorCode directory_draft_slowly(Directory *directory, OutputFile file, Path *draft) {
  directory->is_unfinished[file] = true;
  return directory_draft(directory, file, draft);
}

PetscErrorCode directory_finish_draft(Directory *directory, OutputFile file, int error) {
  PetscFunctionBeginUser;
  Label trouble;
  snprintf(trouble.text, sizeof trouble.text, "%s (is the disk full?)", strerror(error));
  PetscCall(fail_to_write(directory, file, error ? trouble.text : NULL));
  directory->is_unfinished[file] = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* File systems that cannot reserve space answer in many ways, so only these errors count. */
static bool has_space(const Directory *directory, OutputFile file, size_t bytes) {
  const int draft =
      openat(directory->handle, draft_name(directory, file).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (draft < 0) return false;
  const int cause = fallocate(draft, 0, 0, (off_t)bytes) == 0 ? 0 : errno;
  close(draft);
  errno = cause;
  return cause != ENOSPC && cause != EDQUOT && cause != EFBIG;
}

PetscErrorCode directory_try_space(Directory *directory, OutputFile file, size_t bytes) {
  PetscFunctionBeginUser;
  PetscCall(directory_draft(directory, file, &(Path){""}));
  PetscCall(directory_require(directory, file, !is_first_rank() || has_space(directory, file, bytes)));
  drop_draft(directory, file);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank writes one byte. */
PetscErrorCode directory_try_writing(Directory *directory, OutputFile file) {
  PetscFunctionBeginUser;
  Path draft;
  MPI_File opened;
  char reason[MPI_MAX_ERROR_STRING] = "";
  int rank, ranks;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(directory_draft(directory, file, &draft));
  const char *unshared = "all nodes must see the output directory, on one file system";
  /* MPI would hang if only some ranks could open the file. */
  PetscCall(directory_require(directory, file, rank > 0 || has_space(directory, file, (size_t)ranks)));
  PetscCall(fail_to_write(directory, file, access(draft.text, W_OK) == 0 ? NULL : unshared));
  int error = MPI_File_open(PETSC_COMM_WORLD, draft.text, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &opened);
  if (error) MPI_Error_string(error, reason, &(int){0});
  PetscCall(fail_to_write(directory, file, error ? reason : NULL));
  error = MPI_File_write_at(opened, rank, "", 1, MPI_BYTE, MPI_STATUS_IGNORE);
  const int closed = MPI_File_close(&opened);
  if (error || closed) MPI_Error_string(error ? error : closed, reason, &(int){0});
  PetscCall(fail_to_write(directory, file, error || closed ? reason : NULL));
  drop_draft(directory, file);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode directory_draft_text(Directory *directory, OutputFile file, bool (*write_text)(const void *, FILE *),
                                    const void *content) {
  PetscFunctionBeginUser;
  PetscCall(directory_draft(directory, file, &(Path){""}));
  const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC;
  const int draft = is_first_rank() ? openat(directory->handle, draft_name(directory, file).text, flags, 0666) : -1;
  FILE *stream = draft >= 0 ? fdopen(draft, "w") : NULL;
  const bool written = stream && write_text(content, stream), closed = stream && fclose(stream) == 0;
  PetscCall(directory_require(directory, file, !is_first_rank() || (written && closed)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool append_whole(const Directory *directory, OutputFile file, const char *bytes, size_t length) {
  const int opened =
      openat(directory->handle, file_name(directory, file), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
  if (opened < 0) return false;
  const off_t size = lseek(opened, 0, SEEK_END);
  const ssize_t written = size > 0 ? write(opened, bytes, length) : -1;
  if (size == 0) errno = ENODATA; /* it was emptied during the run */
  if (written >= 0 && written < (ssize_t)length && ftruncate(opened, size) == 0) errno = ENOSPC;
  return close(opened) == 0 && written == (ssize_t)length;
}

PetscErrorCode directory_append(const Directory *directory, OutputFile file, const char *bytes, size_t length) {
  PetscFunctionBeginUser;
  PetscCall(spare_users_file(directory, file));
  PetscCall(directory_require(directory, file, !is_first_rank() || append_whole(directory, file, bytes, length)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool write_problem(const void *root, FILE *stream) {
  return fputs(PROBLEM_HEADING, stream) >= 0 && yaml_write(root, stream);
}

static bool write_json(const void *object, FILE *stream) {
  return json_dumpf(object, stream, JSON_INDENT(2)) == 0 && fputc('\n', stream) != EOF;
}

PetscErrorCode directory_draft_problem(Directory *directory, const Problem *problem) {
  return directory_draft_text(directory, PROBLEM_FILE, write_problem, problem->document.root);
}

PetscErrorCode directory_draft_json(Directory *directory, OutputFile file, const json_t *object) {
  return directory_draft_text(directory, file, write_json, object);
}

char *problem_file_text(const Problem *problem) {
  char *text = NULL;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (stream) write_problem(problem->document.root, stream), fclose(stream);
  return text;
}

Directory directory_at(const char *path) {
  Directory directory = {0};
  snprintf(directory.path.text, sizeof directory.path.text, "%s", path);
  return directory;
}

json_t *directory_read_json(const Directory *directory, OutputFile file) {
  return author_here(directory, file) == BY_TESSERA ? json_load_file(directory_file(directory, file).text, 0, NULL)
                                                    : NULL;
}

char *directory_read_text(const Directory *directory, OutputFile file) {
  char *text = NULL;
  FILE *stream = fopen(directory_file(directory, file).text, "r");
  if (stream && getdelim(&text, &(size_t){0}, '\0', stream) < 0 && text) *text = '\0';
  if (stream) fclose(stream);
  return text;
}

void directory_remove(const Directory *directory, OutputFile file) {
  if (is_first_rank() && author_here(directory, file) == BY_TESSERA && holds_lock(directory))
    unlinkat(directory->handle, file_name(directory, file), 0);
}

void directory_remove_history(const Directory *directory) {
  directory_remove(directory, CHECKPOINT_FILE);
  directory_remove(directory, HISTORY_FILE);
}

bool sync_file(const char *path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const bool synced = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  return synced;
}

static bool is_ready(const Directory *directory, int file) {
  return directory->drafts[file] && !directory->is_unfinished[file];
}

PetscErrorCode directory_publish(Directory *directory) {
  PetscFunctionBeginUser;
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++)
    if (is_ready(directory, file))
      PetscCall(directory_require(directory, file, !is_first_rank() || sync_file(draft_path(directory, file).text)));
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++)
    if (is_ready(directory, file)) PetscCall(spare_users_file(directory, file));
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++) {
    if (!is_ready(directory, file)) continue;
    const bool is_renamed = !is_first_rank() || renameat(directory->handle, draft_name(directory, file).text,
                                                         directory->handle, file_name(directory, file)) == 0;
    PetscCall(directory_require(directory, file, is_renamed));
    directory->drafts[file] = 0;
  }
  if (is_first_rank()) sync_file(directory->path.text); /* the new names; some file systems cannot, and need not */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void unlock(Directory *directory) {
  struct stat status;
  if (holds_lock(directory)) {
    for (int file = 0; file < OUTPUT_FILE_COUNT; file++) drop_draft(directory, file);
    /* Our lock files are empty. Any other is the user's, though it serves as a lock all the same. */
    if (lstat(lock_path(directory).text, &status) == 0 && status.st_size == 0) unlink(lock_path(directory).text);
  } else {
    directory->created_levels = 0;
  }
  close(directory->lock);
  if (directory->handle >= 0) close(directory->handle);
}

void directory_release(Directory *directory) {
  if (directory->locked) unlock(directory);
  if (directory->alias > 0) close(directory->alias);
  Path path = directory->path;
  for (int level = 0; level < directory->created_levels && rmdir(path.text) == 0; level++) {
    char *slash = strrchr(path.text, '/');
    if (slash) *slash = '\0';
  }
  *directory = (Directory){0};
}
