#include "model/measure/cells/loops.h"

DEFINE_LOOP(gather_nodal_values, CellResultArgs);
DEFINE_LOOP(measure_slice, CellResultArgs);
DEFINE_LOOP(measure_slice_with_errors, CellResultArgs);
DEFINE_LOOP(add_up_run, CellResultArgs);
