"""Designs on tables that are too large to hold."""
