/* Heat, and then the stress that it causes. */
#pragma once
#include "physics/physics.h"

extern const Physics thermoelastic_physics;
