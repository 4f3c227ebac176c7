"""ANOVA tables, comparisons and contrasts of fits."""
