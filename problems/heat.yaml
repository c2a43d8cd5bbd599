title: Heat in a rod whose ends are held at zero
domain:
  x: [0, 1]
  t: [0, 1]
fields: [u]
constants:
  alpha: 0.1
equations:
  - u_t = alpha*u_xx
conditions:
  t = 0: u = sin(pi*x)
  boundary: u = 0
reference:
  u: exp(-alpha*pi^2*t)*sin(pi*x)
