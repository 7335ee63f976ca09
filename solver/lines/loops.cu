#include "solver/lines/loops.h"

DEFINE_LOOP(solve_lines, LineArgs);
DEFINE_LOOP(randomize_lines, LineArgs);
