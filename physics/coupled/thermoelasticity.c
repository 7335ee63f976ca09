#include "physics/coupled/thermoelasticity.h"
#include "physics/heat/keys.h"
#include "physics/solid/keys.h"

static const Key problem_keys[] = {
    {"reference_temperature", SCALAR, .help = "Thermoelasticity: the temperature at which the body is free of stress."},
    {0}};

static const Equation equation = {.name = "thermoelasticity",
                                  .parts = {&diffusion_equation, &elasticity_equation},
                                  .part_names = {"thermal", "structural"},
                                  .problem_keys = problem_keys};

static Starter starter(int dim, double millimeters) {
  (void)millimeters;
  return (Starter){
      .is_in_meters = true,
      .degree = 3,
      .units = "meters, watts, degrees Celsius and pascals",
      .settings = dim == 2 ? "reference_temperature: 20\nplane: stress   # a thin plate; strain is a long body\n"
                           : "reference_temperature: 20\n",
      .material = "{conductivity: 45, youngs_modulus: 210e9, poisson_ratio: 0.3, thermal_expansion: 12e-6}   # steel",
      .support = dim == 2 ? "value: 20, displacement: [0, 0]" : "value: 20, displacement: [0, 0, 0]",
      .load = "power: 5"};
}

const Physics thermoelastic_physics = {
    .equation = &equation,
    .field = {5,
              {{"u", 1}, {"heat_flux", 3}, {"displacement", 3}, {"stress", SYMMETRIC_ENTRIES}, {"von_mises", 1}},
              .scalars = "von_mises",
              .vectors = "displacement",
              .motion = "displacement"},
    .starter = starter};
