/* Chooses where a run computes, and how its ghost values travel. */
#pragma once
#include "ghost/route.h"
#include "problem/run_settings.h"

/* Collective. Opens the GPU if the settings want one and there is one, and says what it chose. */
PetscErrorCode choose_hardware(const HardwareSettings *settings, Hardware *hardware);
