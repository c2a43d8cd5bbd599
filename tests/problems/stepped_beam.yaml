title: A cantilever whose stiffness halves at midspan, under an end load
domain: {x: [0, 2]}
fields: [w]
definitions:
  EI: where(x < 1, 2e6, 1e6)
equations: diff(EI*w_xx, x, 2) = 0
conditions:
  x = 0: [w = 0, w_x = 0]
  x = 2: [w_xx = 0, EI*w_xxx = -1000]
reference:
  w: 1e-3*where(x < 1, (x^2 - x^3/6)/2, 5/12 + 0.75*(x - 1) + (x - 1)^2/2 - (x - 1)^3/6)
