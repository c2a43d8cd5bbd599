"""Shapes, points and normals. Imports numpy, and never torch."""
