#include "solver/loops.h"

DEFINE_LOOP(chebyshev_update, ChebyshevArgs);
