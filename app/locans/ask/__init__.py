"""Locate the part of a video that a question is about, then answer from it."""
