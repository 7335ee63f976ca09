#include "model/doubts/survey_loops.h"
#include "model/measure/boundary_loops.h"
#include "model/timed_value_loops.h"

DEFINE_LOOP(survey_element, SurveyArgs);
DEFINE_LOOP(integrate_face, FaceIntegralArgs);
DEFINE_LOOP(evaluate_timed_value, TimedValueArgs);
