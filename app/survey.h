/* Sums over the faces of each boundary entry, on the host or at the model's place. All of it is collective. */
#pragma once
#include "app/model.h"
#include "app/survey_loops.h"

typedef struct {
  const Model *model;
  Place place;
  SurveyArgs args;
  FaceSums *of_faces; /* on the host */
  size_t *start;      /* entry b selects members[start[b] .. start[b + 1]] */
  int32_t *members;
  int32_t lone_count, *lone; /* the owned DoFs that only inner parts fix */
} Survey;

/* On the GPU it borrows the placed faces. */
PetscErrorCode survey_create(const Model *model, Place place, Survey *survey);
PetscErrorCode survey_destroy(Survey *survey);

/* The vectors are at the survey's place, with current ghosts. Adds this rank's part to each entry's sums. */
PetscErrorCode survey_measure(Survey *survey, const double *values, const double *reactions, FaceSums *sums);
