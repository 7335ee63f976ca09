#include "model/field/loops.h"

DEFINE_LOOP(store_field_points, FieldPointArgs);
