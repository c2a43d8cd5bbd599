title: A weakly singular Volterra kernel
domain: {t: [0, 1]}
fields: [y]
equations: y + integral(y(s)/sqrt(t - s), (s, 0, t)) = t + 4/3*t^1.5
reference: {y: t}
