"""Tests on samples and tables, as a first course teaches them."""
