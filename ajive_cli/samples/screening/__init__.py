"""What stands in a table among the measurements and is none: annotation, covariates, and other measures."""
