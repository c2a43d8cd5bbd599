title: Relaxation with a fading memory, a Volterra integro-differential equation
domain:
  t: [0, 6]
fields: [y]
constants:
  strength: 4
  omega: sqrt(strength - 1/4)
equations:
  - y' = -strength*integral(exp(s - t)*y(s), (s, 0, t))
conditions:
  t = 0: y = 1
reference:
  y: exp(-t/2)*(cos(omega*t) + sin(omega*t)/(2*omega))
