"""The commands, Hydra, and the terminal display."""
