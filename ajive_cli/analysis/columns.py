"""The columns of the tables that follow a fit. They stand apart, since naming them should load no statistics."""

ASSOCIATIONS = ("component", "covariate", "test", "effect", "p", "q")
FEATURES = ("view", "feature", "component", "loading", "p", "q")
SETS = ("view", "component", "set", "size", "effect", "p", "q")
CHECKS = ("sample", "view", "flag", "partner", "score")
ACCURACY = ("feature", "r2")

#: The false discovery rate below which the report and the figures mark a row.
SIGNIFICANT = 0.05
