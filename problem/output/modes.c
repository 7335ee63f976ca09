#include "problem/output/modes.h"
#include "problem/values.h"
#include "problem/warnings.h"

static PetscErrorCode refuse_unfit_keys(const ProblemReader *reader, bool is_nonlinear, const ModeSettings *modes) {
  PetscFunctionBeginUser;
  const Value *root = reader->document->root, *output = value_find(root, "output"),
              *of_stress = modes->is_buckling ? modes->origin : value_find(modes->origin, "prestress");
  const bool is_loaded = modes_use_loads(modes);
  const Value *const unfit[] = {value_find(root, "time"), value_find(root, "adapt"),
                                modes->is_buckling ? value_find(root, "modes") : NULL};
  for (int k = 0; k < 3; k++)
    if (unfit[k]) RefuseValue(unfit[k], " cannot stand with %s", modes->origin->key);
  if (reader->is_coupled)
    RefuseValue(modes->origin, " %s",
                "cannot stand with a coupled equation; give the solid a temperature_change instead");
  if (is_nonlinear)
    RefuseValue(modes->origin, " %s", "needs a linear problem, without radiation or data that depend on T");
  if (is_loaded && !reader->is_vector) RefuseValue(of_stress, " %s", "is for solids only");
  if (is_loaded && reader->is_axisymmetric)
    RefuseValue(of_stress, " %s",
                "cannot stand with plane: axisymmetric, since such a body seldom buckles evenly around its axis; solve "
                "it in 3D");
  const Value *const idle[] = {value_find(output, "probes"), value_find(output, "lines"), value_find(root, "exact"),
                               value_find(root, "rotation")};
  for (int k = 0; k < 4 && !is_loaded; k++)
    if (idle[k] && (idle[k]->count > 0 || idle[k]->kind == VALUE_SCALAR))
      warn(WARNING_IDLE_SETTING, "%s has no effect, as modes solves for no loads%s", value_label(idle[k]).text,
           reader->is_vector ? " without prestress: true" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_modes(const ProblemReader *reader, bool is_nonlinear, ModeSettings *modes) {
  PetscFunctionBeginUser;
  const Value *buckling = value_find(reader->document->root, "buckling");
  *modes = (ModeSettings){buckling ? buckling : value_find(reader->document->root, "modes"), .is_buckling = buckling};
  if (!modes->origin) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(read_integer(reader->compiler, value_find(modes->origin, "count"), 1, MOST_MODES, &modes->count));
  if (!buckling) {
    const Value *above = value_find(modes->origin, "above");
    PetscCall(read_number(reader->compiler, above, &modes->above));
    if (modes->above < 0) RefuseValue(above, " cannot be negative, but is %g", modes->above);
    PetscCall(read_boolean(value_find(modes->origin, "prestress"), &modes->has_prestress));
  }
  PetscCall(refuse_unfit_keys(reader, is_nonlinear, modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
