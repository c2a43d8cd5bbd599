"""Hydra's config groups, installed as `pinncli.configs`."""
