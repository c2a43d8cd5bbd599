title: A layer of 1e-5 at a face
domain: {x: [0, 1]}
fields: [u]
equations: 1e-5*u_xx + u_x = 0
conditions: {x = 0: u = 0, x = 1: u = 1}
reference: {u: 1 - exp(-x/1e-5)}
