"""Text encoders that give a feature for each token, for the papers' networks."""
