"""From instructions, a photo and a question to steps, each tied to its buttons."""
