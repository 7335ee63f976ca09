#include "app/survey_loops.h"
#include "app/time/loops.h"

DEFINE_LOOP(survey_face, SurveyArgs);
DEFINE_LOOP(evaluate_moving_value, MovingArgs);
