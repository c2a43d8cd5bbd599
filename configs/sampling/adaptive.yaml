name: adaptive
interior: auto
boundary: auto
every: auto
