title: Lane-Emden, a polytrope of index 5
domain:
  xi: [0, 10]
fields: [theta]
constants: {n: 5}
equations: theta'' + 2/xi*theta' + theta^n = 0
conditions:
  xi = 0: [theta = 1, theta' = 0]
reference:
  theta: 1/sqrt(1 + xi^2/3)
