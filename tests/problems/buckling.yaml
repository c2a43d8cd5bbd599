title: A buckling load, normalised by a slope
domain: {x: [0, 1]}
fields: [w]
unknowns: {P: 7}
equations: w'' + P*w = 0
conditions: {x = 0: [w = 0, w' = 1], x = 1: w = 0}
reference: {w: sin(pi*x)/pi, P: pi^2}
