/* A transform that gives joined sides different shapes. */
#pragma once
#include "model/mesh/domain.h"

/* Only the first rank works, on a bounded number of samples. */
void warn_of_periodic_mismatch(const Domain *domain);
