title: A round inclusion in a uniform gradient
domain: {x: [-1, 1], y: [-1, 1]}
fields: [T]
regions:
  core: x^2 + y^2 < 0.25
  matrix: x^2 + y^2 > 0.25
constants:
  k: {core: 9, matrix: 1}
definitions:
  exact: where(core, 0.2*x, x - 0.2*x/(x^2 + y^2))
equations: div(k*grad(T)) = 0
conditions:
  boundary: T = exact
reference: {T: exact}
