#include "app/survey_loops.h"

DEFINE_LOOP(survey_face, SurveyArgs);
