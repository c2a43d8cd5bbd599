title: Nonlinear Schrödinger, one period of a breather
domain:
  x: [-6, 6]
  t: [0, pi/2]
fields:
  h: complex
definitions:
  # Satsuma and Yajima's solution on the whole line, whose tails give the values at the ends.
  breather: 4*exp(i*t/2)*(cosh(3*x) + 3*exp(4*i*t)*cosh(x))/(cosh(4*x) + 4*cosh(2*x) + 3*cos(4*t))
equations:
  - i*h_t + h_xx/2 + abs(h)^2*h = 0
conditions:
  t = 0: h = 2*sech(x)
  boundary: h = breather
reference:
  h: breather
