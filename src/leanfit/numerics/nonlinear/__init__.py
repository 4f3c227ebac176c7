"""Curves with parameters, on arrays: exact derivatives, least squares and random effects."""
