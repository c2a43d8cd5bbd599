title: Convection and diffusion, with a thin layer at the outlet
domain:
  x: [0, 1]
fields: [u]
constants: {eps: 1e-3}
equations: u_x - eps*u_xx = 1
conditions:
  boundary: u = 0
reference:
  u: x - (exp((x - 1)/eps) - exp(-1/eps))/(1 - exp(-1/eps))
