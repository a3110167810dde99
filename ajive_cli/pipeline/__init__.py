"""The stages of a fit in order, and what repeats them: gap filling, the bootstrap, the survey of ranks."""
