title: Poisson on the unit square
domain:
  x: [0, 1]
  y: [0, 1]
fields: [u]
equations:
  - lap(u) = -2*pi^2*sin(pi*x)*sin(pi*y)
conditions:
  boundary: u = 0
reference:
  u: sin(pi*x)*sin(pi*y)
