"""From a question to steps, and from steps to controls."""
