title: The mean exit time of a stable process
domain: {x: [1, 5]}
fields: [u]
equations: frac_lap(u, 0.6) = 1
conditions: {boundary: u = 0}
reference: {u: (4 - (x - 3)^2)^0.3/gamma(1.6)}
