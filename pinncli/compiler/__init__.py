"""Passes from a Problem to Terms, and the torch code that evaluates them."""
