title: Feedback that acts late, and so overshoots
domain:
  t: [0, 4*lag]
fields: [y]
constants:
  gain: 0.8
  lag: 1.5
  history: 2
equations:
  - y' = -gain*where(t < lag, history, y(t - lag))
conditions:
  t = 0: y = history
reference:
  y: history*(1 - gain*t + (gain*max(t - lag, 0))^2/2 - (gain*max(t - 2*lag, 0))^3/6 + (gain*max(t - 3*lag, 0))^4/24)
