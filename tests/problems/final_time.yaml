title: A value at the final time
domain: {x: [0, pi], t: [0, 1]}
fields: [u]
equations: u_t + u_xx = 0
conditions: {t = 1: u = sin(x), boundary: u = 0}
reference: {u: exp(t - 1)*sin(x)}
