"""Writing results: result.h5, tables, exports and the report."""
