#include "model/recovery/loops.h"

DEFINE_LOOP(add_raw_fluxes, RecoveryArgs);
DEFINE_LOOP(compare_fluxes, RecoveryArgs);
