"""Which directions the views share: the candidates, the cutoffs that they must pass, and the rules."""
