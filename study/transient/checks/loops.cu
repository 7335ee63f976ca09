#include "study/transient/checks/initial_heat_loops.h"

DEFINE_LOOP(integrate_initial_heat, CellHeatArgs);
