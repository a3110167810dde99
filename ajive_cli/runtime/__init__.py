"""Threads, processes and clusters, and what the machine allows."""
