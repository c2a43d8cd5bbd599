title: A field in each region, joined by a contact resistance
domain: {x: [0, 2]}
fields: [a, b]
equations:
  x < 1: a_xx = 0
  x > 1: b_xx = 0
conditions:
  x = 0: a = 0
  x = 2: b = 3
  x = 1: [a_x = b_x, b - a = a_x]
reference: {a: x, b: x + 1}
