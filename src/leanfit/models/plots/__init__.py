"""Gather what a fit knows, and ask `charts` to draw it."""
