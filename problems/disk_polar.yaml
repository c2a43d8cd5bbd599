title: Poisson on a disk in polar coordinates, with no condition at the centre
coordinates: polar
domain:
  r: [0, 1]
  theta: [0, 2*pi]
periodic: [theta]
fields: [u]
equations:
  - lap(u) = -4
conditions:
  r = 1: u = sin(theta) + cos(3*theta)
reference:
  u: 1 - r^2 + r*sin(theta) + r^3*cos(3*theta)
