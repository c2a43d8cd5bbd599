title: A decaying vortex, whose pressure is free up to a function of time
domain: {x: [0, 2], y: [0, 2], t: [0, 0.5]}
fields: [u, v, p]
definitions:
  U: [u, v]
  exact: exp(-0.2*t)*[-cos(x)*sin(y), sin(x)*cos(y)]
equations:
  - diff(U, t) + dot(grad(U), U) + grad(p) = 0.1*lap(U)
  - div(U) = 0
conditions: {t = 0 or boundary: U = exact}
reference:
  u: exact[0]
  v: exact[1]
  p: -exp(-0.4*t)*(cos(2*x) + cos(2*y))/4
