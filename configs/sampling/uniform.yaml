name: uniform
interior: auto
boundary: auto
every: auto
