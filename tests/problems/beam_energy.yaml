title: A cantilever with an end load, from its energy
domain: {x: [0, 1]}
fields: [w]
minimize: integral(w''^2/2) - 3*w(1)
conditions: {x = 0: [w = 0, w' = 0]}
reference: {w: x^2*(3 - x)/2}
