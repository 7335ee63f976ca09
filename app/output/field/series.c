#include "app/output/field/series.h"
#include "app/output/text_lines.h"

#include "device/profile.h"
#include <dirent.h>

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

void series_choose_step(Directory *directory, int step) {
  snprintf(directory->step_name, sizeof directory->step_name, FIELD_NAME, step);
}

/* The first of the study's coming steps whose file is the user's, or NO_FIELD. */
static int step_in_the_way(Directory *directory, const Study *study) {
  DIR *folder = is_first_rank() ? opendir(directory->path.text) : NULL;
  int first = NO_FIELD;
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    const int step = step_in_name(entry->d_name, '\0');
    if (step == NO_FIELD || (first != NO_FIELD && step > first) || !study->type->will_have_frame(study, step)) continue;
    series_choose_step(directory, step);
    if (author_of(directory_file(directory, STEP_FILE).text, STEP_FILE) == BY_USER) first = step;
  }
  if (folder) closedir(folder);
  MPI_Bcast(&first, 1, MPI_INT, 0, PETSC_COMM_WORLD);
  return first;
}

PetscErrorCode series_reserve(Series *series, const Study *study) {
  const int step = step_in_the_way(series->directory, study);
  if (step == NO_FIELD) return PETSC_SUCCESS;
  series_choose_step(series->directory, step);
  return directory_reserve(series->directory, STEP_FILE);
}

static void remove_fields(Directory *directory, int after, int but) {
  DIR *folder = is_first_rank() ? opendir(directory->path.text) : NULL;
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const int step = step_in_name(entry->d_name, '\0');
    if (step <= after || step == but) continue;
    series_choose_step(directory, step);
    directory_remove(directory, STEP_FILE);
  }
  closedir(folder);
}

static bool write_collection(const void *context, FILE *stream) {
  const Series *series = context;
  fputs(SERIES_OPENING, stream);
  FILE *old = fopen(directory_file(series->directory, SERIES_FILE).text, "r");
  for (char line[256]; old && next_line(line, sizeof line, old);) {
    const int step = step_in_name(strstr(line, FIELD_PREFIX), '"');
    if (step != NO_FIELD && step <= series->last_step && step < series->pending_step) fputs(line, stream);
  }
  if (old) fclose(old);
  fprintf(stream, "<DataSet timestep=\"%.15g\" file=\"" FIELD_NAME "\"/>\n</Collection>\n</VTKFile>\n",
          series->pending_time, series->pending_step);
  return !ferror(stream);
}

PetscErrorCode series_add(Series *series, const Frame *frame) {
  PetscFunctionBeginUser;
  PetscCall(series_finish(series));
  series->pending_step = frame->step;
  series->pending_time = frame->time;
  series_choose_step(series->directory, frame->step);
  ProfileCall(EVENT_WRITE_FIELD, field_file_start(series->directory, STEP_FILE, frame, &series->pending));
  /* The first field replaces those of an earlier run, so it must be there before any other result. */
  PetscCall(series->is_tidy ? series_publish_if_done(series) : series_finish(series));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode series_publish_if_done(Series *series) {
  PetscFunctionBeginUser;
  bool is_done = false;
  if (series->pending) PetscCall(field_file_is_done(series->pending, &is_done));
  if (is_done) PetscCall(series_finish(series));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode series_finish(Series *series) {
  PetscFunctionBeginUser;
  Directory *directory = series->directory;
  const int step = series->pending_step;
  if (!series->pending) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(field_file_finish(&series->pending));
  PetscCall(directory_draft_text(directory, SERIES_FILE, write_collection, series));
  PetscCall(directory_publish(directory));
  if (!series->is_tidy) remove_fields(directory, series->last_step, step);
  if (!series->is_tidy) directory_remove(directory, FIELD_FILE);
  series->is_tidy = true;
  series->last_step = step;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void series_remove(Directory *directory) {
  directory_remove(directory, SERIES_FILE);
  remove_fields(directory, NO_FIELD, NO_FIELD);
}

json_t *series_list_frames(const Directory *directory) {
  static const char TIME[] = "timestep=\"";
  json_t *frames = json_array();
  FILE *stream = fopen(directory_file(directory, SERIES_FILE).text, "r");
  for (char line[256]; stream && next_line(line, sizeof line, stream);) {
    const int step = step_in_name(strstr(line, FIELD_PREFIX), '"');
    const char *time = strstr(line, TIME);
    if (step != NO_FIELD && time)
      json_array_append_new(frames, json_pack("{si sf}", "step", step, "time", strtod(time + strlen(TIME), NULL)));
  }
  if (stream) fclose(stream);
  return frames;
}
