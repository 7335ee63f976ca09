#include "problem/entries/axes.h"
#include "problem/values.h"

PetscErrorCode read_axes(const ProblemReader *reader, const Entry *inherited, const Entry *entry, AxesTexts *axes) {
  PetscFunctionBeginUser;
  *axes = (AxesTexts){own_or_inherited(inherited, entry, "axes"), {{"1", "0", "0"}, {"0", "1", "0"}}};
  if (axes->origin) PetscCall(require_list(axes->origin, 2, "directions, the first two axes"));
  int a = 0;
  FOR_EACH_ITEM (axis, axes->origin) {
    PetscCall(require_list(axis, reader->dim, "components"));
    int c = 0;
    FOR_EACH_ITEM (item, axis) {
      PetscCall(read_expression(reader->compiler, item, &(Expression){0}));
      axes->texts[a][c++] = item->text;
    }
    a++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
