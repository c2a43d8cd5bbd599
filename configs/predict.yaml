defaults:
  - quiet
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

run: null
points: null
out: null
columns: {}
extrapolate: false
device: auto
