title: An outgoing wave in a lossy medium
domain: {x: [0, 1]}
fields: {p: complex}
constants: {k: 20 + i}
equations: p_xx + k^2*p = 0
conditions: {x = 0: p = 1, x = 1: p_n = i*k*p}
reference: {p: exp(i*k*x)}
