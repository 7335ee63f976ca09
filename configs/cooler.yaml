# A processor's cooler in four situations. docs/tutorial-cooler.md walks through it.
# In meters, watts and degrees Celsius.
degree: 3
define: {watts: 65, room: 25}
mesh:
  cad: heat_sink.geo
  scale: 0.001   # the file is in millimeters
materials:
  copper: {conductivity: 390}
  aluminum: {conductivity: 200}
boundaries:
  base: {power: watts}
  air: {convection: {coefficient: 90, ambient: room}}
output:
  lines:
    fin: {from: [0, 0, 0.0175], to: [0.045*cos(pi/12), 0.045*sin(pi/12), 0.0175]}
  derive:
    resistance: (max.value - room) / watts
cases:
  idle: {define.watts: 5}
  normal: {}
  boost: {define.watts: 95, define.room: 35}
  slow_fan: {boundaries.air.convection.coefficient: 40}
