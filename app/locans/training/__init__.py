"""Training the two networks, and fitting the small models."""
