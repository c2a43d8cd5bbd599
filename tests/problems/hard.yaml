title: Conditions that are met by a derived form
domain: {x: [0, 1], t: [0, 1]}
fields: [u]
equations: u_t = u_xx
conditions: {t = 0: u = cos(x), boundary: u = exp(-t)*cos(x)}
reference: {u: exp(-t)*cos(x)}
model: {constraints: hard}
