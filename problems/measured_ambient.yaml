title: A water tank that follows a day of air temperatures read from a table
domain:
  t: [0, 24]
fields: [T]
constants:
  tau: 3
tables:
  ambient(t): data/ambient.csv
equations:
  - tau*T' = ambient(t) - T
conditions:
  t = 0: T = 16
reference: data/measured_ambient.npz
