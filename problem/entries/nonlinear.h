/* What a problem's entries say of its nonlinear terms. */
#pragma once
#include "expression/interval.h"
#include "problem/entry.h"
#include "problem/mesh/settings.h"
#include "problem/run_settings.h"

/* About that of the initial, fixed and ambient values. */
Interval range_of_data(const MeshSettings *mesh, const TimeSettings *time, const Entries *boundaries);
/* Returns whether any term is nonlinear. It is the last step that changes the entries.
 */
bool note_nonlinear_terms(const MeshSettings *mesh, Interval data_range, Entries *materials, const Entries *boundaries);
