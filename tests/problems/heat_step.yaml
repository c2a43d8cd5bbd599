title: A step that diffuses
domain: {x: [-1, 1], t: [0, 1]}
fields: [u]
equations: u_t = 0.01*u_xx
conditions: {t = 0: u = sign(x - 0.1), boundary: u = sign(x)}
reference: {u: erf((x - 0.1)/sqrt(0.04*t))}
