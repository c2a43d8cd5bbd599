title: A damped oscillator, released from rest
domain:
  t: [0, 1]
fields: [y]
constants:
  omega: 20
  zeta: 0.1
  ringing: omega*sqrt(1 - zeta^2)
equations:
  - y'' + 2*zeta*omega*y' + omega^2*y = 0
conditions:
  t = 0:
    - y = 1
    - y' = 0
reference:
  y: exp(-zeta*omega*t)*(cos(ringing*t) + zeta*omega/ringing*sin(ringing*t))
