"""Figures of raw data, before any model."""
