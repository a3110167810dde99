"""Which axis of a table holds the samples, which row is which sample, and what is known about them."""
