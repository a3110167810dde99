"""What `import ajive_cli` offers, and what the commands call. Keywords are the options' names, with _ for -."""
