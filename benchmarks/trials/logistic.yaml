title: Logistic growth of a population through the twentieth century
domain:
  t: [1900, 2000]
fields: [P]
constants: {rate: 0.06, capacity: 4.5e7, P0: 2.1e6}
equations: P' = rate*P*(1 - P/capacity)
conditions:
  t = 1900: P = P0
reference:
  P: capacity/(1 + (capacity/P0 - 1)*exp(-rate*(t - 1900)))
