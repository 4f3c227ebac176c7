"""Least squares and distributions, on arrays only."""
