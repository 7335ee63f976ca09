#include "study/modes/loops.h"

DEFINE_LOOP(take_component, ComponentArgs);
DEFINE_LOOP(add_to_component, ComponentArgs);
