"""Pretrained models behind small typed wrappers."""
