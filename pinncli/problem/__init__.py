"""The problem file, its expressions and its checks. Imports sympy, and never torch."""
