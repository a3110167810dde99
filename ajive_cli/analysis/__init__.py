"""What follows a fit: associations, feature tests and new samples."""
