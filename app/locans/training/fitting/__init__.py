"""Fitting the small models in `locans/weights` on labelled data."""
