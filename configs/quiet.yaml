# pinn makes its own folders and log, so Hydra makes none.
hydra:
  output_subdir: null
  run: {dir: .}
  sweep: {subdir: .}
  job: {chdir: false}
