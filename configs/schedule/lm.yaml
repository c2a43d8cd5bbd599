# @package _global_
schedule:
  - {optimizer: lm}
