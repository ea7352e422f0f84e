"""What makes models quick to load and to run: int8 weights, and what is kept of them on disk."""
