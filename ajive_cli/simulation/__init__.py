"""The model of Yang and Ma, and their experiments."""
