title: A simply supported timber beam with a point load off its centre
domain:
  x: [0, L]
fields: [w]
constants:
  L: 4
  a: 1.5
  P: 5e3
  E: 11e9
  I: 0.1*0.2^3/12
equations:
  - E*I*w_xxxx = P*delta(x - a)
conditions:
  boundary: [w = 0, w_xx = 0]
reference:
  w: P/(6*E*I)*((L - a)*x*(2*L*a - a^2 - x^2)/L + max(x - a, 0)^3)
