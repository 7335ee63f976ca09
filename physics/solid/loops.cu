#include "physics/solid/peak_loops.h"

DEFINE_LOOP(find_stress_peaks, StressPeakArgs);
