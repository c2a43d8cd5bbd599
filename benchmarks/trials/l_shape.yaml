title: Laplace on an L, singular at its inner corner
shapes:
  bracket: polygon((0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1))
domain:
  x, y: bracket
fields: [u]
definitions:
  # From 0 to 3*pi/2, with the cut of atan2 turned into the missing quadrant.
  angle: 3*pi/4 + atan2(-x - y, y - x)
  corner_mode: (x^2 + y^2)^(1/3)*sin(2*angle/3)
equations: lap(u) = 0
conditions:
  boundary: u = corner_mode
reference:
  u: corner_mode
