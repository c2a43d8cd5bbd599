title: Kirsch's steel plate with a hole, pulled along x, in plane stress and SI units
# A quarter of the plate, cut along its lines of symmetry.
shapes:
  plate: rectangle((0, 0), (W, W))
  hole: disk((0, 0), a)
domain:
  x, y: plate - hole
fields: [u, v]
constants:
  W: 0.08
  a: 0.02
  E: 200e9
  nu: 0.29
  pull: 50e6
  G: E/(2*(1 + nu))
  kappa: (3 - nu)/(1 + nu)
definitions:
  U: [u, v]
  strain: (grad(U) + transpose(grad(U)))/2
  sigma: E/(1 - nu^2)*((1 - nu)*strain + nu*trace(strain)*eye(2))
  # The stress in an endless plate, which loads the outer edges.
  q: a/sqrt(x^2 + y^2)
  angle: atan2(y, x)
  sxx: 1 - q^2*(1.5*cos(2*angle) + cos(4*angle)) + 1.5*q^4*cos(4*angle)
  syy: -q^2*(0.5*cos(2*angle) - cos(4*angle)) - 1.5*q^4*cos(4*angle)
  sxy: -q^2*(0.5*sin(2*angle) + sin(4*angle)) + 1.5*q^4*sin(4*angle)
  kirsch: pull*[[sxx, sxy], [sxy, syy]]
equations:
  - div(sigma) = [0, 0]
conditions:
  x = 0:
    - u = 0
    - sigma[0, 1] = 0
  y = 0:
    - v = 0
    - sigma[0, 1] = 0
  hole: dot(sigma, normal) = [0, 0]
  x = W or y = W: dot(sigma, normal) = dot(kirsch, normal)
reference:
  u: pull*a/(8*G)*((kappa + 1)*(1/q + 2*q)*cos(angle) + 2*(q - q^3)*cos(3*angle))
  v: pull*a/(8*G)*(((kappa - 3)/q + 2*(1 - kappa)*q)*sin(angle) + 2*(q - q^3)*sin(3*angle))
