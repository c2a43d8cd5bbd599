title: A delay that depends on the state
domain: {t: [0, 1]}
fields: [y]
equations: y' = cos(t) + y(t*y^2) - sin(t*sin(t)^2)
conditions: {t = 0: y = 0}
reference: {y: sin(t)}
