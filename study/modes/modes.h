/* Natural modes, or those of buckling. If a stress counts, a steady solve comes first, and has its usual results. */
#pragma once
#include "study/study.h"

extern const StudyType modal_study;
