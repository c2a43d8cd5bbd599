title: A functional whose last value is free
domain: {t: [0, 1]}
fields: [y]
minimize: integral(y'^2 + y^2)
conditions: {t = 0: y = 1}
reference: {y: cosh(1 - t)/cosh(1)}
