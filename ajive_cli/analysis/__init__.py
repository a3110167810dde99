"""What follows a fit: stability, associations, feature tests and new samples."""
