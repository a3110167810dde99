"""Estimators of the shared basis: one module a method, each with `estimate(problem) -> Estimate`."""
