"""The three stages of Algorithm 1, and what passes between them."""
