title: Kovasznay flow, steady Navier-Stokes behind a grid
domain:
  x: [-0.5, 1]
  y: [-0.5, 1.5]
fields: [u, v, p]
constants:
  Re: 40
  nu: 1/Re
  lambda: Re/2 - sqrt(Re^2/4 + 4*pi^2)
equations:
  - u*u_x + v*u_y + p_x = nu*lap(u)
  - u*v_x + v*v_y + p_y = nu*lap(v)
  - u_x + v_y = 0
# Only the gradient of p appears, so p is free up to a constant and needs no condition.
conditions:
  boundary:
    - u = 1 - exp(lambda*x)*cos(2*pi*y)
    - v = lambda/(2*pi)*exp(lambda*x)*sin(2*pi*y)
reference:
  u: 1 - exp(lambda*x)*cos(2*pi*y)
  v: lambda/(2*pi)*exp(lambda*x)*sin(2*pi*y)
  p: (1 - exp(2*lambda*x))/2
