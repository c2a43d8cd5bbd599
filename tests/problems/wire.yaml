title: An annulus around a thin wire
coordinates: polar
domain: {r: [0.01, 1], theta: [0, 2*pi]}
fields: [u]
equations: lap(u) = 0
conditions: {r = 0.01: u = 0, r = 1: u = 1 + cos(2*theta)}
reference: {u: log(r/0.01)/log(100) + (r^2 - 1e-8/r^2)/(1 - 1e-8)*cos(2*theta)}
