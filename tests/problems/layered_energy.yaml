title: An energy with a jump in its coefficient, and a load on an edge
domain: {x: [0, 1], y: [0, 1]}
fields: [u]
minimize: integral(where(x < 0.5, 1, 4)*dot(grad(u), grad(u))/2) - integral(2*u(x=1), y)
conditions: {x = 0: u = 0}
reference: {u: 2*min(x, 0.5) + max(x - 0.5, 0)/2}
