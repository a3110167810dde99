"""The data that passes between the stages: a view, its summary, the result and the record of the fit."""
