/* Chooses the study that a problem asks for. */
#pragma once
#include "study/study.h"

const StudyType *study_type_of(const Problem *problem);

/* The study is not set up yet. *study is NULL, or a reusable one of the same type, whose problem must outlast the
 * set-up. */
PetscErrorCode study_create(StudyContext context, Study **study);
PetscErrorCode study_destroy(Study **study);
