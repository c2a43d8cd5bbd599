title: A Fisher-KPP front, at the speed of Ablowitz and Zeppetella's solution
domain:
  x: [-20, 40]
  t: [0, 24]
fields: [u]
constants: {D: 0.5, growth: 0.5}
definitions:
  front: 1/(1 + exp(sqrt(growth/(6*D))*x - 5*growth*t/6))^2
equations: u_t = D*u_xx + growth*u*(1 - u)
conditions:
  t = 0: u = front
  boundary: u = front
reference:
  u: front
