"""The document that presents a whole analysis."""
