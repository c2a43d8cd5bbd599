title: Steady flow past a cylinder in a channel at Re 20 (Schäfer-Turek 2D-1)
shapes:
  channel: rectangle((0, 0), (L, H))
  cylinder: disk((0.2, 0.2), 0.05)
domain:
  x, y: channel - cylinder
fields: [u, v, p]
constants:
  L: 2.2
  H: 0.41
  peak: 0.3
  nu: 1e-3
equations:
  - u*u_x + v*u_y + p_x = nu*lap(u)
  - u*v_x + v*v_y + p_y = nu*lap(v)
  - u_x + v_y = 0
conditions:
  x = 0: [u = 4*peak*y*(H - y)/H^2, v = 0]
  # The "do-nothing" outlet, which also sets the level of p.
  x = L: [nu*u_x = p, v_x = 0]
  rest: [u = 0, v = 0]
reference: data/cylinder.npz
