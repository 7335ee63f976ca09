/* Tells the files that Tessera wrote from the user's own files of the same names. It goes by their contents, so it
 * knows the files of every release, also after they were copied or their line ends were changed. */
#pragma once

/* In the order in which they are published. STEP_FILE is the field of one time step, and LINE_FILE the table of one
 * line. */
typedef enum {
  FIELD_FILE,
  STEP_FILE,
  SERIES_FILE,
  HISTORY_FILE,
  CHECKPOINT_FILE,
  PROBLEM_FILE,
  SUMMARY_FILE,
  LINE_FILE,
  CASES_TABLE_FILE,
  CASES_FILE,
  REPORT_FILE,

  OUTPUT_FILE_COUNT
} OutputFile;

#define PROBLEM_HEADING "# Written by tessera: the problem with its overrides and defaults filled in.\n"
#define REPORT_OPENING "<!DOCTYPE html>\n<!-- Written by tessera report. -->\n"
#define SERIES_OPENING "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n"
#define FIELD_OPENING "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version="

typedef enum { NO_AUTHOR, BY_TESSERA, BY_USER } Author;

/* NO_AUTHOR if there is no such file. Tessera makes no links, so a symbolic link is the user's wherever it leads. So is
 * a file that cannot be read. */
Author author_of(const char *path, OutputFile kind);
