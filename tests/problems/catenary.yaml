title: A hanging chain of given length
domain: {x: [-1, 1]}
fields: [y]
minimize: integral(y*sqrt(1 + y'^2))
equations: integral(sqrt(1 + y'^2)) = 2*sinh(1)
conditions: {boundary: y = 0}
reference: {y: cosh(x) - cosh(1)}
