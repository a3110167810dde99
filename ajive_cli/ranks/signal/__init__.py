"""How many components of one view are signal: a module a rule, each with `choose(scree)`."""
