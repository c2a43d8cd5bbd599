"""Scores against references, and pictures."""
