"""From a span and its evidence to an answer."""
