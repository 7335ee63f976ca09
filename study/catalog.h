/* Chooses the study that a problem asks for. */
#pragma once
#include "study/study.h"

const StudyType *study_type_of(const Problem *problem);

/* The new study is not set up yet. */
PetscErrorCode study_create(StudyContext context, Study **study);
PetscErrorCode study_destroy(Study **study);
