title: A wall of plaster, wool and brick between a room and winter air
domain:
  x: [0, 0.22]
fields: [T]
regions:
  plaster: x < 0.02
  wool: 0.02 < x < 0.12
  brick: x > 0.12
constants:
  k: {plaster: 0.5, wool: 0.04, brick: 0.8}
  T_room: 293
  T_air: 268
  h_room: 8
  h_air: 25
  # The reference's heat flux, through five resistances in series.
  flux: (T_room - T_air)/(1/h_room + 0.02/0.5 + 0.1/0.04 + 0.1/0.8 + 1/h_air)
equations:
  - div(k*grad(T)) = 0
conditions:
  x = 0: -k*T_n = h_room*(T - T_room)
  x = 0.22: -k*T_n = h_air*(T - T_air)
reference:
  T: T_room - flux*(1/h_room + min(x, 0.02)/0.5 + min(max(x - 0.02, 0), 0.1)/0.04 + max(x - 0.12, 0)/0.8)
