/* The output directory. Files are written under temporary names and take their own only once all are whole, so a run
 * that fails leaves earlier results as they were. All of it but directory_release is collective. */
#pragma once
#include "app/problem.h"
#include <jansson.h>

typedef enum { FIELD_FILE, HISTORY_FILE, PROBLEM_FILE, SUMMARY_FILE, OUTPUT_FILE_COUNT } OutputFile;

typedef struct {
  char text[PETSC_MAX_PATH_LEN];
} Path;

typedef struct {
  Path path;
  bool drafted[OUTPUT_FILE_COUNT];
  /* On the first rank. */
  bool locked;
  int lock;
  bool holds_earlier_history; /* set aside while this run's own grows, and put back if the run fails */
  int created_levels;         /* how many of the path's last components this run made */
} Directory;

/* Creates the directory and locks it against other runs; or refuses it. */
PetscErrorCode directory_claim(const Problem *problem, Directory *directory);

/* Where to write a file that directory_publish will rename. */
Path directory_draft(Directory *directory, OutputFile file);
PetscErrorCode directory_draft_problem(Directory *directory, const Problem *problem);
PetscErrorCode directory_draft_summary(Directory *directory, const json_t *summary);
PetscErrorCode directory_draft_history(Directory *directory, const json_t *summaries);
PetscErrorCode directory_publish(Directory *directory);
/* For a run that writes none: an earlier run's would be mistaken for its own. */
void directory_remove_history(const Directory *directory);

/* Removes unpublished drafts, the lock, and the directory if this run made it and it is empty. */
void directory_release(Directory *directory);
