title: Diffusion with a Caputo derivative
domain: {x: [0, 1], t: [0, 1]}
fields: [u]
equations: caputo(u, t, 0.3) = u_xx + (gamma(1.3) + pi^2*(1 + t^0.3))*sin(pi*x)
conditions: {t = 0: u = sin(pi*x), boundary: u = 0}
reference: {u: (1 + t^0.3)*sin(pi*x)}
