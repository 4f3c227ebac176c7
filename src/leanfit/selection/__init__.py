"""Searches and validation. This layer asks a fit for scores, and never touches rows."""
