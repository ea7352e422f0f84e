"""The one lock that every tab holds while it imports and loads its models."""

from threading import Lock

# transformers swaps its own module while it is imported, so a second thread that imports it then fails.
LOADING = Lock()
