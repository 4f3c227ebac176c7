"""Generalised additive models: `gam`."""
