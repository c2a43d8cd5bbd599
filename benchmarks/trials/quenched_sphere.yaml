title: A steel ball quenched in oil
coordinates: spherical
domain:
  r: [0, R]
  t: [0, 120]
fields: [T]
constants: {R: 0.025, k: 40, rho: 7800, cp: 480, h: 1500, T_oil: 320}
equations: rho*cp*T_t = k*lap(T)
conditions:
  t = 0: T = 1100
  r = 0: T_r = 0
  r = R: -k*T_r = h*(T - T_oil)
reference: quenched_sphere.npz
