"""The default models' layers, run straight from their published weights.

Importing transformers takes longer than a whole answer, and its layers cannot share work as these do.
The tests compare each network with transformers' own.
"""
