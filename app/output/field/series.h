/* The field files of a run: solution.vtu, or in time one for each field and solution.pvd. All of it is collective. */
#pragma once
#include "app/output/field/field_file.h"

enum { NO_FIELD = -1 };

typedef struct {
  Directory *directory;
  int last_step; /* of this run's fields, or NO_FIELD */
  bool is_tidy;  /* the fields of an earlier run are gone, and so are those of steps after a restart's checkpoint */

  FieldFile *pending; /* it is written while the study goes on */
  int pending_step;
  double pending_time;
} Series;

/* Refuses the directory if one of the study's coming fields would replace a file of the user's. */
PetscErrorCode series_reserve(Series *series, const Study *study);
PetscErrorCode series_add(Series *series, const Frame *frame);
/* Both publish the pending field, if there is one. The second does so only if it need not wait. */
PetscErrorCode series_finish(Series *series);
PetscErrorCode series_publish_if_done(Series *series);
/* Removes an earlier run's series, once a steady run has written its own field. */
void series_remove(Directory *directory);

/* These two are not collective. The first returns a new list of each field's `step` and `time`. The second lets
 * STEP_FILE stand for a step's field. */
json_t *series_list_frames(const Directory *directory);
void series_choose_step(Directory *directory, int step);
