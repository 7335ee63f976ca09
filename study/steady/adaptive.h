/* Steady solves in cycles: solve, estimate the error, refine and coarsen, and solve again. */
#pragma once
#include "study/study.h"

extern const StudyType adaptive_study;
