title: Growth under a logarithm, from near zero
domain: {t: [1900, 1950]}
fields: {N: positive}
equations: N' = 0.2*N*log(1e6/N)
conditions: {t = 1900: N = 1000}
reference: {N: 1e6*exp(log(1e-3)*exp(-0.2*(t - 1900)))}
