title: A source that depends on the field's mean over a plate
domain: {x: [0, 1], y: [0, 1]}
fields: [u]
equations: -lap(u) + integral(u) = 2*pi^2*sin(pi*x)*sin(pi*y) + 4/pi^2
conditions: {boundary: u = 0}
reference: {u: sin(pi*x)*sin(pi*y)}
