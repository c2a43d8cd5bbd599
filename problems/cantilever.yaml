title: A clamped steel plate that sags under its own weight
domain:
  x: [0, 1]
  y: [-0.1, 0.1]
fields: [u, v]
constants: {E: 200e9, nu: 0.3, weight: 77e3}
definitions:
  U: [u, v]
  strain: (grad(U) + transpose(grad(U)))/2
  stress: E/(1 - nu^2)*((1 - nu)*strain + nu*trace(strain)*eye(2))
equations: div(stress) = [0, weight]
conditions:
  x = 0: U = 0
  rest: dot(stress, normal) = 0
reference: data/cantilever.npz
