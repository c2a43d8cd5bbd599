defaults:
  - quiet
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

run: null
reference: null
columns: {}
device: auto
