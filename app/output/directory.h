/* The output directory. Files are written under temporary names and take their own only once all are whole, so a run
 * that fails leaves earlier results as they were. All of it but directory_release is collective. */
#pragma once
#include "problem/problem.h"
#include <jansson.h>

enum { FILE_NAME_BYTES = 32 };

/* In the order in which they are published. STEP_FILE is the field of one time step. */
typedef enum {
  FIELD_FILE,
  STEP_FILE,
  SERIES_FILE,
  HISTORY_FILE,
  CHECKPOINT_FILE,
  PROBLEM_FILE,
  SUMMARY_FILE,
  OUTPUT_FILE_COUNT
} OutputFile;

typedef struct {
  char text[PETSC_MAX_PATH_LEN];
} Path;

typedef struct {
  Path path;
  char step_name[FILE_NAME_BYTES];
  bool drafted[OUTPUT_FILE_COUNT];
  /* On the first rank. */
  bool locked;
  int lock;
  int created_levels; /* how many of the path's last components this run made */
} Directory;

/* Creates the directory and locks it against other runs; or refuses it. */
PetscErrorCode directory_claim(const Value *setting, Directory *directory);

Path directory_file(const Directory *directory, OutputFile file);
/* Where to write a file that directory_publish will rename. */
Path directory_draft(Directory *directory, OutputFile file);
PetscErrorCode directory_draft_problem(Directory *directory, const Problem *problem);
PetscErrorCode directory_draft_summary(Directory *directory, const json_t *summary);
/* The first rank writes it. */
PetscErrorCode directory_draft_text(Directory *directory, OutputFile file,
                                    bool (*write_text)(const void *content, FILE *stream), const void *content);
PetscErrorCode directory_publish(Directory *directory);
/* Fails with errno's cause unless the file was written on all ranks. */
PetscErrorCode directory_require(const Directory *directory, OutputFile file, bool is_written);
/* Returns whether the file or directory has reached the disk. */
bool sync_file(const char *path);

void directory_remove(const Directory *directory, OutputFile file);
/* Removes the history and the checkpoint. A run that writes neither does this, so that an earlier run's files are not
 * mistaken for its own. */
void directory_remove_history(const Directory *directory);

/* Removes unpublished drafts, the lock, and the directory if this run made it and it is empty. */
void directory_release(Directory *directory);
