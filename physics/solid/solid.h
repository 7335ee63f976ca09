/* Linear elasticity:  -div(stress) = body force. */
#pragma once
#include "physics/physics.h"

extern const Physics solid_physics;
