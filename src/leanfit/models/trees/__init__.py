"""Regression and classification trees."""
