name: mlp
width: auto
depth: auto
activation: auto
constraints: auto
