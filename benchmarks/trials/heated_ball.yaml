title: A ball that generates heat, cooled by a stratified fluid
shapes:
  pellet: ball((0, 0, 0), R)
domain:
  x, y, z: pellet
fields: [T]
constants: {R: 0.03, k: 2.5, q: 4e5, h: 150, T_fluid: 300, lapse: 400}
equations: k*lap(T) + q = 0
conditions:
  boundary: -k*T_n = h*(T - T_fluid - lapse*z)
reference:
  T: T_fluid + q*R/(3*h) + q*(R^2 - x^2 - y^2 - z^2)/(6*k) + lapse*z*h*R/(k + h*R)
