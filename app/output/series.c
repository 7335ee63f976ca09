#include "app/output/series.h"
#include "app/output/vtu.h"
#include "device/profile.h"
#include <dirent.h>
#include <unistd.h>

#define FIELD_PREFIX "solution_"
#define FIELD_NAME FIELD_PREFIX "%06d.vtu"

/* Of the field whose name the text begins with, or NO_FIELD. */
static int step_in_name(const char *text, char terminator) {
  char name[FILE_NAME_BYTES];
  if (!text || strncmp(text, FIELD_PREFIX, strlen(FIELD_PREFIX)) != 0) return NO_FIELD;
  const int step = (int)strtol(text + strlen(FIELD_PREFIX), NULL, 10),
            length = snprintf(name, sizeof name, FIELD_NAME, step);
  return step >= 0 && strncmp(text, name, (size_t)length) == 0 && text[length] == terminator ? step : NO_FIELD;
}

static void remove_fields(const Directory *directory, int after, int but) {
  DIR *folder = is_first_rank() ? opendir(directory->path.text) : NULL;
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const int step = step_in_name(entry->d_name, '\0');
    if (step > after && step != but) unlinkat(dirfd(folder), entry->d_name, 0);
  }
  closedir(folder);
}

typedef struct {
  const Series *series;
  int step;
  double time;
} Addition;

static bool write_collection(const void *context, FILE *stream) {
  const Addition *addition = context;
  fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n", stream);
  FILE *old = fopen(directory_file(addition->series->directory, SERIES_FILE).text, "r");
  for (char line[256]; old && fgets(line, sizeof line, old);) {
    const int step = step_in_name(strstr(line, FIELD_PREFIX), '"');
    if (step != NO_FIELD && step <= addition->series->last_step && step < addition->step) fputs(line, stream);
  }
  if (old) fclose(old);
  fprintf(stream, "<DataSet timestep=\"%.15g\" file=\"" FIELD_NAME "\"/>\n</Collection>\n</VTKFile>\n", addition->time,
          addition->step);
  return !ferror(stream);
}

PetscErrorCode series_add(Series *series, const FieldArrays *field, const Frame *frame) {
  PetscFunctionBeginUser;
  Directory *directory = series->directory;
  const int step = frame->step;
  snprintf(directory->step_name, sizeof directory->step_name, FIELD_NAME, step);
  ProfileCall(EVENT_WRITE_FIELD, vtu_write(directory_draft(directory, STEP_FILE).text, field, frame));
  PetscCall(directory_draft_text(directory, SERIES_FILE, write_collection, &(Addition){series, step, frame->time}));
  PetscCall(directory_publish(directory));
  if (!series->is_tidy) remove_fields(directory, series->last_step, step);
  if (!series->is_tidy) directory_remove(directory, FIELD_FILE);
  series->is_tidy = true;
  series->last_step = step;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void series_remove(const Directory *directory) {
  directory_remove(directory, SERIES_FILE);
  remove_fields(directory, NO_FIELD, NO_FIELD);
}
