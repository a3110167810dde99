"""ajive's own files, each with a reader for every released version, and output that appears whole."""
