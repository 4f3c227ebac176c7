"""Trees after Breiman, Friedman, Olshen and Stone (1984)."""
