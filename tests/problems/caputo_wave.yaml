title: A Caputo derivative of order above one
domain: {t: [0, 1]}
fields: [y]
equations: caputo(y, t, 1.6) + y = gamma(2.6) + t^1.6 + 1 + t
conditions: {t = 0: [y = 1, y' = 1]}
reference: {y: 1 + t + t^1.6}
