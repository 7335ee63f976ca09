#include "problem/entry.h"
#include "problem/values.h"

const Value *own_or_inherited(const Entry *inherited, const Entry *entry, const char *key) {
  const Value *own = value_find(entry->origin, key);
  return own || !inherited ? own : value_find(inherited->origin, key);
}

PetscErrorCode refuse_together(const Value *entry, const char *first, const char *second) {
  PetscFunctionBeginUser;
  if (value_find(entry, first) && value_find(entry, second))
    RefuseValue(entry, " cannot have both %s and %s", first, second);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_property(Compiler *compiler, const Value *value, int property, Entry *entry) {
  PetscFunctionBeginUser;
  if (!value) PetscFunctionReturn(PETSC_SUCCESS);
  entry->property_origins[property] = value;
  PetscCall(read_coefficient(compiler, value, &entry->material.properties[property]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_formula(const ProblemReader *reader, const Value *origin, int property, Entry *entry,
                            const char *format, ...) {
  PetscFunctionBeginUser;
  Value formula = *origin;
  char *text;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  PetscCheck(length >= 0, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  formula.kind = VALUE_SCALAR, formula.text = text;
  entry->property_origins[property] = origin;
  const PetscErrorCode code = read_coefficient(reader->compiler, &formula, &entry->material.properties[property]);
  free(text);
  PetscFunctionReturn(code);
}

PetscErrorCode read_product(const ProblemReader *reader, const Value *first, const Value *second, int property,
                            Entry *entry) {
  PetscFunctionBeginUser;
  PetscCall(read_property(reader->compiler, second, property, entry));
  PetscCall(read_property(reader->compiler, first, property, entry));
  PetscCall(read_formula(reader, first, property, entry, "(%s)*(%s)", first->text, second->text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_load(const ProblemReader *reader, const char *density_key, const char *total_key, Entry *entry) {
  PetscFunctionBeginUser;
  if (total_key) PetscCall(refuse_together(entry->origin, density_key, total_key));
  entry->total = total_key ? value_find(entry->origin, total_key) : NULL;
  const Value *load = entry->total ? entry->total : value_find(entry->origin, density_key);
  if (!load) PetscFunctionReturn(PETSC_SUCCESS);
  if (reader->is_vector) PetscCall(require_list(load, reader->dim, "components"));
  const Value *item = reader->is_vector ? load->first : load;
  for (int c = 0; c < (reader->is_vector ? reader->dim : 1); c++, item = item->next) {
    PetscCall(read_property(reader->compiler, item, SOURCE + c, entry));
    const Expression *read = &entry->material.properties[SOURCE + c];
    if (entry->total && expression_varies_in_space(read)) RefuseValue(item, " %s", "cannot depend on x, y or z");
    if (reader->is_vector && read->uses_field)
      RefuseValue(item, " cannot depend on %s", compiler_field_name(reader->compiler));
    if (entry->total && read->uses_field)
      RefuseValue(item, " is a total, so it cannot depend on T; use %s", density_key);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode require_complete(const Entry *entry) {
  PetscFunctionBeginUser;
  if (entry->missing_key) RefuseValue(entry->origin, " needs the key \"%s\"", entry->missing_key);
  PetscFunctionReturn(PETSC_SUCCESS);
}
