"""Scoring AssistQ's candidates, and its metrics."""
