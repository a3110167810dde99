"""Joint and individual variation in multi-view data."""
