"""The Guide tab's parts."""
