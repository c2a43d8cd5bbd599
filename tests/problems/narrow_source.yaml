title: A source that fills a ten-thousandth of the range
domain: {x: [0, 1]}
fields: [u]
constants: {w: 1e-4}
equations: u_xx = 2/(w*sqrt(pi))*exp(-((x - 0.37)/w)^2)
conditions: {boundary: u = abs(x - 0.37)}
reference: {u: (x - 0.37)*erf((x - 0.37)/w) + w/sqrt(pi)*exp(-((x - 0.37)/w)^2)}
