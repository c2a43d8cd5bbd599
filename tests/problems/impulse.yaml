title: An oscillator that is struck
domain: {t: [0, 6]}
fields: [y]
equations: 2*y'' + 8*y = 3*delta(2*t - 2)
conditions: {t = 0: [y = 0, y' = 0]}
reference: {y: 0.375*heaviside(t - 1)*sin(2*(t - 1))}
