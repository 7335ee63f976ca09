#include "operator/supports/loops.h"

DEFINE_LOOP(add_spring_row, SpringArgs);
DEFINE_LOOP(assign_along_normals, SlidingArgs);
