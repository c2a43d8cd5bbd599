title: A one-phase Stefan problem
domain: {x: [0, 2], t: [0, 1]}
fields: [u, s(t)]
equations: {x < s: u_t = u_xx}
conditions:
  x = s: [u = 0, s' = -u_x]
  x = 0: u = exp(t + 0.2) - 1
  t = 0: [s = 0.2, u = exp(0.2 - x) - 1]
reference: {u: exp(t + 0.2 - x) - 1, s: t + 0.2}
