title: Robertson's stiff reactions
domain:
  t: [0, 40]
fields: [A, B, C]
constants: {k1: 0.04, k2: 3e7, k3: 1e4}
equations:
  - A' = -k1*A + k3*B*C
  - B' = k1*A - k3*B*C - k2*B^2
  - C' = k2*B^2
conditions:
  t = 0: [A = 1, B = 0, C = 0]
reference: robertson.npz
