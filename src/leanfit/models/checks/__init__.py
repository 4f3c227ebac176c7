"""Gather what a fit knows, and ask `diagnostics` for its findings."""
