#include "operator/integrals/simplex_loops.h"

DEFINE_LOOP(fill_slots, SimplexIntegralArgs);
DEFINE_LOOP(add_slots_to_vector, SimplexIntegralArgs);
