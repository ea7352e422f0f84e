"""The context grounding network of the AQTC paper, and its ranker."""
