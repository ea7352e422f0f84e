"""Serving many visitors safely: routes, uploads, turns and the GPU."""
