"""The Ask tab: a visitor’s state, the actions on it, and its views."""
