# pinn makes its own folders and log, so Hydra writes nothing for a single run.
hydra:
  output_subdir: null
  run: {dir: .}
  sweep: {dir: outputs/multirun, subdir: .}
  job: {chdir: false}
