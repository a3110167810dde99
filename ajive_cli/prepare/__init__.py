"""From views as they were read to matrices ready for stage 1."""
