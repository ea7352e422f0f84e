"""Fitting the Guide's small models, and the labelled sentences and questions for them."""
