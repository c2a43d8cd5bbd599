title: A form that the user writes
domain: {x: [0, 1]}
fields: [u]
equations: [u_xx = exp(x), u = 1 + x*(exp(1) - 1) + x*(1 - x)*net]
reference: {u: exp(x)}
