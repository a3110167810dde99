"""Angles, θ, noise and error: what says how far a fit can be trusted."""
