#include "physics/catalog.h"
#include "physics/coupled/thermoelasticity.h"
#include "physics/heat/heat.h"
#include "physics/solid/solid.h"

/* The first is the default. */
static const Physics *const catalog[] = {&heat_physics, &solid_physics, &thermoelastic_physics};

const Equations *all_equations(void) {
  static Equations equations = {.count = PETSC_STATIC_ARRAY_LENGTH(catalog)};
  for (int e = 0; e < equations.count; e++) equations.list[e] = catalog[e]->equation;
  return &equations;
}

const Physics *physics_of(const Equation *equation) {
  size_t e = 0;
  while (e + 1 < PETSC_STATIC_ARRAY_LENGTH(catalog) && catalog[e]->equation != equation) e++;
  return catalog[e];
}
