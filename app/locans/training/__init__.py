"""Features, training loops and evaluation."""
