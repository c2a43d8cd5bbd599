title: The ground state of hydrogen
domain: {r: [0, 30]}
coordinates: spherical
fields: [psi]
unknowns: {E: -0.45}
equations: [-lap(psi)/2 - psi/r = E*psi, integral(psi^2) = 1]
conditions: {r = 30: psi = 0}
reference: {psi: exp(-r)/sqrt(pi), E: -0.5}
