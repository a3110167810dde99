"""The matrix interface and truncated decompositions."""
