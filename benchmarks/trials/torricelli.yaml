title: A tank that drains through an orifice until it is nearly empty
domain:
  t: [0, 1600]
fields: [h]
constants: {tank: pi*0.6^2, orifice: pi*0.015^2, Cd: 0.61, g: 9.81, h0: 2}
equations: tank*h' = -Cd*orifice*sqrt(2*g*h)
conditions:
  t = 0: h = h0
reference:
  h: (sqrt(h0) - Cd*orifice/tank*sqrt(g/2)*t)^2
