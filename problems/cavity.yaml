title: A lid-driven cavity at Re 100, with a lid that slows to rest at the corners
domain:
  x: [0, 1]
  y: [0, 1]
fields: [u, v, p]
constants:
  Re: 100
equations:
  - u*u_x + v*u_y + p_x = lap(u)/Re
  - u*v_x + v*v_y + p_y = lap(v)/Re
  - u_x + v_y = 0
conditions:
  y = 1: [u = 16*x^2*(1 - x)^2, v = 0]
  rest: [u = 0, v = 0]
reference: data/cavity.npz
