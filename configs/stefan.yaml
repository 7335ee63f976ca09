# Stefan's problem: a wall at 1 melts a half space that is at its melting point, 0.
# At t = 1 the front is at x = 1.24013, and the temperature halfway to it is 0.45285.
degree: 2

mesh:
  box: {cells: [80, 1], upper: [2, 0.025]}

materials:
  default:
    conductivity: 1
    capacity: 1
    latent_heat: {amount: 1, from: 0, to: 0.002} # a narrow range stands for the melting point

boundaries:
  xmin: {value: 1}

time: {end: 1, step: 0.02, initial: 0}

output:
  probes: {halfway: [0.62006263, 0]}
