title: The fractional Laplacian on a disk, Getoor's mean exit time of a Lévy flight
shapes:
  arena: disk((0, 0), 1)
domain:
  x, y: arena
fields: [u]
constants:
  alpha: 1.2
equations:
  - frac_lap(u, alpha) = 1
conditions:
  boundary: u = 0
reference:
  u: max(1 - x^2 - y^2, 0)^(alpha/2)/(2^alpha*gamma(1 + alpha/2)^2)
