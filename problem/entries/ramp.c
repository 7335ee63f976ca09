#include "problem/entries/ramp.h"
#include "problem/values.h"

PetscErrorCode find_ramp(const ProblemReader *reader, const Value *load, Phrase *factor) {
  PetscFunctionBeginUser;
  Expression plain = {.constant = 1};
  *factor = (Phrase){""};
  if (!reader->loading) PetscFunctionReturn(PETSC_SUCCESS);
  if (load) PetscCall(read_timed_expression(reader->compiler, load, &plain));
  if (expression_is_zero(&plain) || expression_uses(&plain, OP_TIME)) PetscFunctionReturn(PETSC_SUCCESS);
  snprintf(factor->text, sizeof factor->text, "*(t/%.17g)", reader->loading->end);
  reader->loading->has_ramp = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ramp_property(const ProblemReader *reader, const Value *load, int property, Entry *entry) {
  PetscFunctionBeginUser;
  Phrase factor = {""};
  if (load) PetscCall(find_ramp(reader, load, &factor));
  if (load && *factor.text) PetscCall(read_formula(reader, load, property, entry, "(%s)%s", load->text, factor.text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_ramped(const ProblemReader *reader, const Value *load, Expression *expression) {
  PetscFunctionBeginUser;
  Entry carrier = {0};
  PetscCall(
      (reader->loading ? read_timed_expression : read_expression)(reader->compiler, load, carrier.material.properties));
  PetscCall(ramp_property(reader, load, 0, &carrier));
  *expression = *carrier.material.properties;
  PetscFunctionReturn(PETSC_SUCCESS);
}
