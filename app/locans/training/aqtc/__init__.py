"""Training the AQTC network."""
