"""Files as people save them. Libraries decode and parse; this package decides what they mean."""
