#include "model/doubts/bound_loops.h"
#include "model/measure/boundary_loops.h"
#include "model/timed_value_loops.h"

DEFINE_LOOP(bound_element, BoundArgs);
DEFINE_LOOP(integrate_face, FaceIntegralArgs);
DEFINE_LOOP(evaluate_timed_value, TimedValueArgs);
