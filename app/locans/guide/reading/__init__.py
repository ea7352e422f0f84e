"""A manual or a narration, read once."""
