"""Threads and clusters, progress, and what the machine allows."""
