"""Appliances that do not exist, drawn and filmed from a seed: the Guide's example, and training data.

`catalogue` says what appliances do, `design` lays one out, `drawing` paints its front, `camera` photographs
and films it, `lessons` writes its script and questions, and `folders` saves all that in AssistQ's layout.
"""
