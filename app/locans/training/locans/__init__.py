"""Training the LocAns network."""
