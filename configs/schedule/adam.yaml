# @package _global_
schedule:
  - {optimizer: adam, steps: 10000, lr: 3.0e-3, decay: cosine}
