"""Curves with parameters: by least squares, and with parameters that vary between groups."""
