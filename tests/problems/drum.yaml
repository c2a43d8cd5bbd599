title: The lowest mode of a rectangular drum
domain: {x: [0, 1], y: [0, 2]}
fields: [u]
unknowns: {lambda: {guess: 10, min: 0}}
equations: [lap(u) + lambda*u = 0, integral(u^2) = 1]
conditions: {boundary: u = 0}
reference: {u: sqrt(2)*sin(pi*x)*sin(pi*y/2), lambda: 1.25*pi^2}
