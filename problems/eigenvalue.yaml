title: The ground state of a quantum harmonic oscillator, whose energy is 1/2
domain:
  x: [-6, 6]
fields: [psi]
unknowns:
  E: 0.3
equations:
  - -psi_xx/2 + x^2*psi/2 = E*psi
  - integral(psi^2, x) = 1
conditions:
  boundary: psi = 0
reference:
  psi: exp(-x^2/2)/pi^(1/4)
