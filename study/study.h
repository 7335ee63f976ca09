/* What is solved for: a steady state, a sequence of adapted meshes, steps in time or of the load, or modes. A study
 * only computes. The run loop in app/run.c drives it, and takes care of stopping, checkpoints, the history and the
 * fields. All of it is collective. */
#pragma once
#include "model/field/nodal_field.h"
#include "physics/physics.h"
#include "study/saved_state.h"

typedef struct {
  const Domain *domain;
  const Physics *physics;
  Hardware hardware;
  double start; /* of the run, by MPI_Wtime */
  /* For a study that cannot be saved and must stop within a solve. *cause is NULL if the run may go on. */
  PetscErrorCode (*stop_requested)(const char **cause);
  bool has_successor; /* another case follows, which may reuse the study */
} StudyContext;

typedef struct StudyType StudyType;

/* The first member of each study's own struct. The study keeps it current, and the run loop reads it. */
typedef struct {
  const StudyType *type;
  StudyContext context;
  const Model *model;
  SolveReport report; /* of the latest solve */
  double position;    /* the latest cycle or time that was solved for, or tried */
  bool has_state;     /* it has passed the checks of its input, and has something to save */
  bool is_finished;
  bool is_reusable;       /* it may get the context of another problem of its type, and be set up again */
  bool has_partial_field; /* its frame is worth writing even if it has not converged */
  bool keeps_last_state;  /* it has not converged, but its state is the last sound one, with all results */
  bool has_no_field;      /* it has converged, but to nothing that could be drawn */
  double setup_seconds, solve_seconds;
} Study;

/* What a step asks of the run loop. */
typedef struct {
  bool has_results; /* false if the study has only found that it cannot go further */
  bool adds_row, needs_checkpoint;
} StepOutcome;

/* A solution for the field files. */
typedef struct Frame {
  const Solution *solution; /* NULL if there is none */
  bool has_cell_errors;
  const double *cell_errors; /* [cell] */
  NodalField *nodal;         /* NULL unless it has been computed already; the field file then takes over its arrays */
  int step;
  double time;
  int shape_count;
  const GhostedVector
      *shapes; /* of modes, on the host. If no loads are solved for, the solution only gives the points */
  const struct Frame *follower; /* of a coupled problem; otherwise NULL */
} Frame;

struct StudyType {
  size_t bytes; /* of the study's own struct */
  /* The history's first column, and the words before a position in a message. A study of one step has neither a
   * history nor checkpoints; these two and `save` are then NULL. */
  const char *counter, *position_phrase;
  bool has_full_rows; /* each row of the history is assessed, and has the seconds and the memory too */
  bool has_series;    /* it has a field file for each of many frames, instead of one at the end */

  /* `saved` is NULL for a fresh start. */
  PetscErrorCode (*set_up)(Study *study, const SavedState *saved);
  PetscErrorCode (*advance)(Study *study, StepOutcome *outcome);
  /* Makes a new summary of the latest state. Unless *is_whole comes in true, the study may leave out costly results;
   * it sets *is_whole to say which it did. */
  PetscErrorCode (*summarize)(Study *study, bool *is_whole, json_t **summary);
  /* The latest state, for the physics to assess; or NULL if there is none. Without full rows, no step follows. */
  PetscErrorCode (*take_solution)(Study *study, const Solution **solution);
  /* With a series: the earliest frame that is due and has not been taken. Otherwise: the latest solution. */
  PetscErrorCode (*take_frame)(Study *study, Frame *frame);
  /* With a series, after set_up: whether this run is going to have a frame of that step. Not collective. */
  bool (*will_have_frame)(const Study *study, int step);
  /* Tells the user of the latest step. May be NULL. */
  void (*print_progress)(Study *study, const json_t *summary);
  /* Gives the warnings that only the whole run can tell, unless its last solve failed. May be NULL. */
  PetscErrorCode (*conclude)(Study *study);
  StateToSave (*save)(const Study *study);
  /* Frees what the study holds, but not the struct. */
  PetscErrorCode (*destroy)(Study *study);
};
