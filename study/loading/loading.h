/* A solid whose loads come in steps. It has one field at the end, or a series if `output` asks for one. */
#pragma once
#include "study/study.h"

extern const StudyType loading_study, loading_series_study;

/* Collective. Refuses what the steps cannot solve on this model. */
PetscErrorCode require_fit_for_loading(const Physics *physics, const Model *model);
