title: Ice melting from a warm wall, a one-phase Stefan problem
domain:
  x: [0, 0.02]
  t: [t0, 3600]
fields: [T, s(t)]
constants:
  t0: 600
  k: 0.6
  rho: 1000
  cp: 4186
  latent: 334e3
  T_wall: 25
  alpha: k/(rho*cp)
  # The root of sqrt(pi)*lambda*exp(lambda^2)*erf(lambda) = cp*T_wall/latent.
  lambda: 0.3772942610088519
  s0: 2*lambda*sqrt(alpha*t0)
definitions:
  neumann: T_wall*(1 - erf(x/(2*sqrt(alpha*t)))/erf(lambda))
equations:
  x < s: T_t = alpha*T_xx
conditions:
  x = 0: T = T_wall
  x = s: [T = 0, rho*latent*s_t = -k*T_x]
  t = t0: s = s0
  t = t0 and x < s0: T = neumann
reference:
  T: neumann
  s: 2*lambda*sqrt(alpha*t)
