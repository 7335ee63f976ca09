# The tapered arm of a plastic snap hook, pushed aside by 6 mm as it engages, and let go again.
# The force on xmax is what the assembly takes. Millimeters, newtons and megapascals.
equation: elasticity
deformation: large
loading: {steps: 10, end: 2}
degree: 3

mesh:
  box: {cells: [10, 2, 1]}
  transform: [25*x, 5*y, (z - 0.5)*(2 - x)]

materials:
  default: {youngs_modulus: 2300, poisson_ratio: 0.37}

boundaries:
  xmin: {displacement: [0, 0, 0]}
  catch:
    where: x > 22.5 and z > 0.5 - 1e-3
    traction: [0, 0, "-0.5*table(t, 0, 0, 1, 1, 2, 0)"]

output:
  probes: {tip: [25, 2.5, 0]}
