/* The output directory. Files are written under temporary names and take their own only once all are whole, so a run
 * that fails leaves earlier results as they were. A file that Tessera did not write is never replaced or removed, and
 * nothing is touched once the run has lost its lock. All of it is collective unless it says otherwise. */
#pragma once
#include "app/output/authorship.h"
#include "problem/problem.h"
#include <jansson.h>

enum { FILE_NAME_BYTES = 56 };

typedef struct {
  char text[PETSC_MAX_PATH_LEN];
} Path;

typedef struct {
  Path path;
  const Value *setting;
  char step_name[FILE_NAME_BYTES], line_name[FILE_NAME_BYTES]; /* what STEP_FILE and LINE_FILE stand for */
  /* A node of a network file system may remember what a name stood for. So each draft has a new number in its name,
   * and each run counts from a random one. */
  uint64_t last_draft, drafts[OUTPUT_FILE_COUNT]; /* 0 for a file that has no draft */
  bool is_unfinished[OUTPUT_FILE_COUNT];
  int alias; /* if the path has a colon, a handle of the directory on each rank; otherwise 0 */
  /* On the first rank. */
  bool locked;
  int lock;
  int handle;         /* of the directory itself; it does not lead to a new one of the same name */
  int created_levels; /* how many of the path's last components this run made */
} Directory;

/* Not collective. A directory that is only looked at, and needs no release. */
Directory directory_at(const char *path);
/* Not collective. NULL unless the file is there, and is Tessera's. */
json_t *directory_read_json(const Directory *directory, OutputFile file);
/* Not collective. A new text, which free takes; or NULL. */
char *directory_read_text(const Directory *directory, OutputFile file);
/* Not collective. What directory_draft_problem writes, as such a text. */
char *problem_file_text(const Problem *problem);

/* Creates the directory and locks it against other runs; or refuses it. */
PetscErrorCode directory_claim(const Value *setting, Directory *directory);

/* Refuses the directory if a file that the run is going to write is the user's. */
PetscErrorCode directory_reserve(const Directory *directory, OutputFile file);

Path directory_file(const Directory *directory, OutputFile file);
Author directory_author(const Directory *directory, OutputFile file);
/* Not collective. The name under which MPI can open a file of the directory. */
Path directory_path_for_mpi(const Directory *directory, Path file);
/* Fails unless the disk has room for a file of this size, as far as the file system can tell. */
PetscErrorCode directory_try_space(Directory *directory, OutputFile file, size_t bytes);
/* Fails unless all ranks can write such a file together. */
PetscErrorCode directory_try_writing(Directory *directory, OutputFile file);
/* *draft is where MPI is to write a file that directory_publish will rename. */
PetscErrorCode directory_draft(Directory *directory, OutputFile file, Path *draft);
/* Such a draft is not published before it is finished. `error` is this rank's errno, or 0. */
PetscErrorCode directory_draft_slowly(Directory *directory, OutputFile file, Path *draft);
PetscErrorCode directory_finish_draft(Directory *directory, OutputFile file, int error);
PetscErrorCode directory_draft_problem(Directory *directory, const Problem *problem);
PetscErrorCode directory_draft_json(Directory *directory, OutputFile file, const json_t *object);
/* The first rank writes it. */
PetscErrorCode directory_draft_text(Directory *directory, OutputFile file,
                                    bool (*write_text)(const void *content, FILE *stream), const void *content);
PetscErrorCode directory_publish(Directory *directory);
/* Adds the first rank's bytes to a published file in one write, which is taken back if it does not fit. */
PetscErrorCode directory_append(const Directory *directory, OutputFile file, const char *bytes, size_t length);
/* Fails with errno's cause unless the file was written on all ranks. Also fails if the run has lost its lock. */
PetscErrorCode directory_require(const Directory *directory, OutputFile file, bool is_written);
/* Returns whether the file or directory has reached the disk. */
bool sync_file(const char *path);

/* Removes the file if Tessera wrote it. Only the first rank needs to call this. */
void directory_remove(const Directory *directory, OutputFile file);
/* Removes the history and the checkpoint. A run that writes neither does this, so that an earlier run's files are not
 * mistaken for its own. */
void directory_remove_history(const Directory *directory);

/* Not collective. Removes unpublished drafts, the lock, and the directory if this run made it and it is empty. */
void directory_release(Directory *directory);
