#include "problem/entries/loading.h"
#include "problem/values.h"

PetscErrorCode find_load_steps(const ProblemReader *reader, const Equation *whole, LoadSteps *steps) {
  PetscFunctionBeginUser;
  const Value *root = reader->document->root;
  const Equation *equation = whole->parts[FOLLOWER] ? whole->parts[FOLLOWER] : whole;
  *steps = (LoadSteps){0};
  if (equation->find_stepped_key) PetscCall(equation->find_stepped_key(root, &steps->origin));
  if (!steps->origin) PetscFunctionReturn(PETSC_SUCCESS);
  if (equation != whole)
    RefuseValue(steps->origin, " cannot stand with %s; give the solid a temperature_change instead", whole->name);
  static const char *const unfit[] = {"time", "adapt", "modes", "buckling"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(unfit); k++)
    if (value_find(root, unfit[k]))
      RefuseValue(value_find(root, unfit[k]),
                  " cannot stand with %s, which is solved in load steps; see the key loading",
                  value_path(steps->origin).text);
  compiler_allow_time(reader->compiler);
  compiler_allow_field(reader->compiler, equation->memory_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_load_steps(const ProblemReader *reader, LoadSteps *steps) {
  PetscFunctionBeginUser;
  enum { MOST_STEPS = 1000000 };
  static const double WIDEST_END = 1e30;
  Value *section, *count, *end, *every;
  if (!steps->origin) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(key_or_default(reader->document, reader->document->root, "loading", "{}", &section));
  PetscCall(key_or_default(reader->document, section, "steps", "10", &count));
  PetscCall(key_or_default(reader->document, section, "end", "1", &end));
  PetscCall(key_or_default(reader->document, section, "checkpoint_every", "100", &every));
  steps->section = section;
  PetscCall(read_integer(reader->compiler, count, 1, MOST_STEPS, &steps->count));
  PetscCall(read_positive(reader->compiler, end, &steps->end));
  if (steps->end > WIDEST_END || steps->end < 1 / WIDEST_END)
    RefuseValue(end, " must lie between %g and %g, not %g", 1 / WIDEST_END, WIDEST_END, steps->end);
  PetscCall(read_integer(reader->compiler, every, 1, INT_MAX, &steps->checkpoint_every));
  PetscFunctionReturn(PETSC_SUCCESS);
}
