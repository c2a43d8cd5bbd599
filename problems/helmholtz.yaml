title: Helmholtz on a square, forced at modes 1 and 4
domain:
  x: [-1, 1]
  y: [-1, 1]
fields: [u]
constants:
  k: 1
  a: 1
  b: 4
equations:
  - lap(u) + k^2*u = (k^2 - (a*pi)^2 - (b*pi)^2)*sin(a*pi*x)*sin(b*pi*y)
conditions:
  boundary: u = 0
reference:
  u: sin(a*pi*x)*sin(b*pi*y)
