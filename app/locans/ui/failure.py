"""What a page says when something fails."""

import logging

import gradio as gr

from locans.errors import LocansError

log = logging.getLogger(__name__)


def one_sentence(error: Exception) -> str:
    """For the visitor. An unexpected error's details go to the log, and not to them."""
    if isinstance(error, LocansError):
        return str(error)
    if isinstance(error, gr.Error):  # ZeroGPU's, as when the visitor's quota is spent
        return str(error.message).strip()
    if isinstance(error, FileNotFoundError):
        return "A file has expired from the server: add it again."
    if isinstance(error, OSError):
        return f"The server could not read or write a file: {error.strerror}."
    log.error("Unexpected failure", exc_info=error)
    return f"Something went wrong ({type(error).__name__})."
