/* A single steady solve. */
#pragma once
#include "study/study.h"

extern const StudyType steady_study;
