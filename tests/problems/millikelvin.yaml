title: 300 K, give or take 0.01, on ten microns
domain: {x: [0, 1e-5], t: [0, 1e-7]}
fields: [T]
definitions: {rise: T - 300}
equations: T_t = 1e-4*T_xx
conditions: {t = 0: T = 300 + 0.01*sin(1e5*pi*x), boundary: T = 300}
reference: {rise: 0.01*sin(1e5*pi*x)*exp(-1e6*pi^2*t), T: 300 + 0.01*sin(1e5*pi*x)*exp(-1e6*pi^2*t)}
