title: Subdiffusion, with a Caputo derivative of order one half
domain:
  x: [0, 1]
  t: [0, 1]
fields: [u]
constants:
  D: 0.15
  rate: D*pi^2
equations:
  - caputo(u, t, 0.5) = D*u_xx
conditions:
  t = 0: u = sin(pi*x)
  boundary: u = 0
reference:
  u: exp(rate^2*t)*erfc(rate*sqrt(t))*sin(pi*x)
