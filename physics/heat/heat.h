/* Heat conduction, or any diffusion:  capacity du/dt - div(conductivity grad u) + reaction u = source. */
#pragma once
#include "physics/physics.h"

extern const Physics heat_physics;
