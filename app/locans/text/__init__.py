"""Text as people type it: tidying, its language, its numbers and its stems."""
