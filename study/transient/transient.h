/* Steps in time, on one mesh. */
#pragma once
#include "study/study.h"

extern const StudyType transient_study;
