title: An hour of boron diffusion into silicon, in SI units
domain:
  x: [0, 3e-6]
  t: [0, 3600]
fields: [C]
constants: {D: 3e-17, C_surface: 2e24, C_wafer: 1e21}
equations: C_t = D*C_xx
conditions:
  t = 0: C = C_wafer
  x = 0: C = C_surface
  x = 3e-6: C_x = 0
reference:
  # The floor keeps the formula finite at t = 0.
  C: C_wafer + (C_surface - C_wafer)*erfc(x/(2*sqrt(D*max(t, 1e-20))))
