/* What the run loop does for the follower of a coupled problem. It is solved for each of the leader's frames. All of it
 * is collective. */
#pragma once
#include "study/coupled/follower.h"
#include "study/study.h"

/* It starts as zeros, and stays so unless the problem is coupled. It must stay where it is. */
typedef struct {
  Follower follower;
  Frame frame; /* the latest */
  NodalField nodal;
  json_t *description, *summary, *line_tables;
  /* Of the frame whose first headline was the highest: that result with its time, and the doubts about it. */
  json_t *highest, *doubts;
  json_t *solve_warnings; /* the first of each kind that any frame's solve has given */
  Label failure;
} SecondPart;

/* After the study's own set-up. */
PetscErrorCode second_part_set_up(SecondPart *part, Study *study);
/* Gives the frame its follower. If that solve fails, the study gets its report. */
PetscErrorCode second_part_solve(SecondPart *part, Study *study, Frame *frame);
/* Takes over the leader's summary, and returns that of the whole run. It has the follower's if that is of the same
 * time. */
json_t *join_summaries(const SecondPart *part, const Study *study, json_t *of_leader);
/* Adds the follower's columns to the leader's tables of the lines. */
void join_lines(const SecondPart *part, json_t *summary, json_t *tables);
/* Gives the warnings, at the end of the run. */
void second_part_conclude(const SecondPart *part);

/* What a checkpoint keeps. The first returns a new object. */
json_t *second_part_save(const SecondPart *part);
bool second_part_restore(SecondPart *part, json_t *saved);
PetscErrorCode second_part_destroy(SecondPart *part);
