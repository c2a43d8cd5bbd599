"""Checkpoints and data files. Imports numpy, and never torch."""
