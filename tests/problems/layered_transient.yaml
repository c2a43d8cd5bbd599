title: Two materials that store and conduct differently
domain: {x: [0, 2], t: [0, 0.5]}
fields: [T]
regions: {left: x < 1, right: x > 1}
constants:
  k: {left: 1, right: 4}
  c: {left: 1, right: 4}
definitions:
  mode: where(left, 4, 1)*sin(pi*x)
equations: T_t = div(k*grad(T))/c
conditions:
  t = 0: T = mode
  boundary: T = 0
reference: {T: mode*exp(-pi^2*t)}
