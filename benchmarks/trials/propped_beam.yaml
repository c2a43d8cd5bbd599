title: A propped steel cantilever under a uniform load, in SI units
domain:
  x: [0, L]
fields: [w]
constants: {L: 6, E: 210e9, I: 8.356e-5, q: 12e3}
equations: E*I*w_xxxx = q
conditions:
  x = 0: [w = 0, w_x = 0]
  x = L: [w = 0, E*I*w_xx = 0]
reference:
  w: q*x^2*(3*L^2 - 5*L*x + 2*x^2)/(48*E*I)
