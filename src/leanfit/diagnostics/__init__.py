"""Checks of assumptions: arrays and plain records in, findings out."""
