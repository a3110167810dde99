"""The report: one HTML page with everything in it, and its figures as files."""
