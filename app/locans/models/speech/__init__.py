"""Turning speech into words with times."""
