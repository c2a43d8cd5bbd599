title: Black-Scholes, a European put
domain:
  S: [0, 400]
  t: [0, T]
fields: [V]
constants: {K: 100, T: 1, r: 0.05, sigma: 0.2}
definitions:
  # The floors keep the formula finite at expiry and at S = 0.
  spread: sigma*sqrt(max(T - t, 1e-20))
  d1: (log(max(S, 1e-20)/K) + r*(T - t))/spread + spread/2
  d2: d1 - spread
equations: V_t + sigma^2*S^2*V_SS/2 + r*S*V_S - r*V = 0
conditions:
  t = T: V = max(K - S, 0)
  S = 0: V = K*exp(-r*(T - t))
  S = 400: V = 0
reference:
  V: K*exp(-r*(T - t))*erfc(d2/sqrt(2))/2 - S*erfc(d1/sqrt(2))/2
