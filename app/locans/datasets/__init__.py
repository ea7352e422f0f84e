"""Readers for benchmark folders."""
