title: Viscous Burgers
domain:
  x: [-1, 1]
  t: [0, 1]
fields: [u]
constants:
  nu: 0.01/pi
equations:
  - u_t + u*u_x = nu*u_xx
conditions:
  t = 0: u = -sin(pi*x)
  boundary: u = 0
reference: data/burgers.npz
