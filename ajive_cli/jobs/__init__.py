"""What the other commands do over data, from the pieces of the pipeline."""
