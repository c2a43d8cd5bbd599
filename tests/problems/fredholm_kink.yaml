title: A Fredholm equation whose kernel has a kink
domain: {x: [0, 1]}
fields: [u]
equations: u = (1 - 1/pi^2)*sin(pi*x) + integral((min(x, s) - x*s)*u(s), (s, 0, 1))
reference: {u: sin(pi*x)}
