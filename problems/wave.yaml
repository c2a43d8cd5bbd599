title: Waves on a string, released from rest in two modes
domain:
  x: [0, 1]
  t: [0, 1]
fields: [u]
constants:
  c: 2
equations:
  - u_tt = c^2*u_xx
conditions:
  t = 0:
    - u = sin(pi*x) + sin(4*pi*x)/2
    - u_t = 0
  boundary: u = 0
reference:
  u: sin(pi*x)*cos(c*pi*t) + sin(4*pi*x)*cos(4*c*pi*t)/2
