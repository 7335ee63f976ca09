/* One mesh, with the model and the probes that every study builds on it. All of it is collective. */
#pragma once
#include "model/measure/probes.h"
#include "study/study.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  Mesh mesh;
  Model model;
  Probes probes;
} MeshedProblem;

/* The mesh after `refine` and `refine_where`. Refuses one that is too large for a solve on the device. */
PetscErrorCode initial_mesh_create(const Domain *domain, Device device, Mesh *mesh);

/* Makes the initial mesh, tells the user of it, and numbers the DoFs. */
PetscErrorCode meshed_problem_begin(const StudyContext *context, MeshedProblem *meshed);
/* Builds the rest of the model on numbered DoFs, and reviews it. */
PetscErrorCode meshed_problem_complete(MeshedProblem *meshed);
/* Finds the probes and the lines of the model's problem, and warns of its data. */
PetscErrorCode meshed_problem_review(MeshedProblem *meshed);
PetscErrorCode meshed_problem_destroy(MeshedProblem *meshed);

/* Records the time since the run began as the study's set-up, and prints it. */
void finish_setup(Study *study);

/* Warns of defaults that are unlikely to be meant. `model` is NULL if the cells' materials are not known. */
PetscErrorCode warn_of_defaults(const Problem *problem, const Model *model);
