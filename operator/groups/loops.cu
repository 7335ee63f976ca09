#include "operator/groups/linearization_loops.h"

DEFINE_LOOP(gather_state, GatherStateArgs);
DEFINE_LOOP(resolve_state, GatherStateArgs);
DEFINE_LOOP(linearize_line, LinearizationArgs);
DEFINE_LOOP(linearize_face_line, LinearizationArgs);
