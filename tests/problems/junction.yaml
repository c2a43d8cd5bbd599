title: A value that meets a flux along an edge
domain: {x: [-1, 1], y: [0, 1]}
fields: [u]
definitions:
  exact: (x^2 + y^2)^0.25*sin(atan2(y, x)/2)
equations: lap(u) = 0
conditions:
  y = 0 and x > 0: u = 0
  y = 0 and x < 0: u_n = 0
  rest: u = exact
reference: {u: exact}
