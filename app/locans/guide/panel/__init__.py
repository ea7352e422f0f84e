"""The controls on a photo, in other views of it, and under a hand."""
