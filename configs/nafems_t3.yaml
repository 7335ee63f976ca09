# NAFEMS benchmark T3: a steel bar whose end is heated along a sine wave.
# The published temperature at the probe is 36.6 degrees C after 32 seconds.
degree: 4

mesh:
  box: {cells: [20, 1], upper: [0.1, 0.005]}

materials:
  default:
    conductivity: 35
    capacity: 7200 * 440.5 # density times specific heat

boundaries:
  xmin: {value: 0}
  xmax: {value: 100 * sin(pi * t / 40)}

time: {end: 32, step: 0.25, initial: 0}

output:
  every: 16
  probes:
    target: [0.08, 0]
