title: The lowest mode of the L-shaped drum
shapes: {L: "polygon((0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1))"}
domain: {"x, y": L}
fields: [u]
unknowns: {E: 9}
equations: [lap(u) + E*u = 0, integral(u^2) = 1]
conditions: {boundary: u = 0}
reference: {E: 9.6397238440219}
