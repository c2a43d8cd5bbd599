title: A coefficient that also jumps where the coordinate wraps round
domain: {x: [0, 2]}
periodic: [x]
fields: [u]
definitions:
  k: where(x < 1, 1, 3)
equations: -diff(k*u_x, x) + k*u = k*(1 + pi^2)*sin(pi*x)*where(x < 1, 3, 1)
reference:
  u: sin(pi*x)*where(x < 1, 3, 1)
