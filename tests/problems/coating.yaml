title: A micron of insulation on a metre of steel
domain: {x: [0, 1]}
fields: [T]
definitions:
  k: where(x < 1e-6, 1e-4, 50)
  q: 100/(1e-2 + (1 - 1e-6)/50)
equations: diff(k*T_x, x) = 0
conditions:
  x = 0: T = 300
  x = 1: T = 400
reference:
  T: 300 + q*(min(x, 1e-6)/1e-4 + max(x - 1e-6, 0)/50)
