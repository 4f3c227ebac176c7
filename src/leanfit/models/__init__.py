"""One short recipe for each kind of model: design, solve, assemble a result."""
