title: Scherk's soap film, stated by the area that it minimises
domain:
  x: [-1.2, 1.2]
  y: [-1.2, 1.2]
fields: [u]
minimize: integral(sqrt(1 + dot(grad(u), grad(u))))
conditions:
  boundary: u = log(cos(y)/cos(x))
reference:
  u: log(cos(y)/cos(x))
