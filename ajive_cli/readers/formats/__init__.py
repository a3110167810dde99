"""A module a file format. `registry` lists them in the order in which they are tried."""
