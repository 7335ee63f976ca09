#include "operator/deformation/pressure_loops.h"
#include "operator/deformation/tangent_loops.h"

DEFINE_LOOP(press_point, PressureArgs);
DEFINE_LOOP(add_pressed_row, PressureArgs);
DEFINE_LOOP(deform_cube_line, TangentArgs);
DEFINE_LOOP(deform_simplex_point, TangentArgs);
