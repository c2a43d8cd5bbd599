title: The third level in a well of a nanometre, in SI units
domain: {x: [0, 1e-9]}
fields: [psi]
constants: {hbar: 1.054571817e-34, m: 9.1093837e-31}
unknowns: {E: 5e-19}
equations:
  - -hbar^2/(2*m)*psi_xx = E*psi
  - integral(psi^2) = 1
conditions: {boundary: psi = 0}
reference:
  psi: sqrt(2e9)*sin(3e9*pi*x)
  E: (3e9*pi*hbar)^2/(2*m)
