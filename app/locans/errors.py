"""Errors whose message is one sentence for the user, shown without a traceback."""


class LocansError(Exception):
    """Something the user can put right, such as a model that cannot be downloaded."""


class InputError(LocansError, ValueError):
    """A file, question or setting that cannot be used."""
