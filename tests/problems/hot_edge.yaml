title: Values that clash at two corners
domain: {x: [0, pi], y: [0, 2]}
fields: [u]
definitions:
  exact: 2/pi*atan2(sin(x), sinh(y))
equations: lap(u) = 0
conditions: {y = 0: u = 1, y = 2: u = exact, rest: u = 0}
reference: {u: exact}
