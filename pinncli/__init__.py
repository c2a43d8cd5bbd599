"""Solve differential equations stated in YAML with physics-informed neural networks."""

__version__ = "0.1.0"
