"""Arrays in, Matplotlib figures out. This layer knows no model.

Matplotlib is slow to import, so callers import these modules only when they draw.
"""
