title: Korteweg-de Vries, a cosine breaking into solitons
domain:
  x: [-1, 1]
  t: [0, 1]
periodic: [x]
fields: [u]
equations:
  - u_t + u*u_x + 0.0025*u_xxx = 0
conditions:
  t = 0: u = cos(pi*x)
reference: data/kdv.npz
