"""Arrays and plain records in; scores, tests and sums of squares out."""
