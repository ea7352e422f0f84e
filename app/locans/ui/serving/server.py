"""Serving the page, with defaults that are safe on the public internet."""

import os
import sys
import time
from pathlib import Path
from threading import Thread, current_thread, main_thread

import gradio as gr
from starlette.middleware import Middleware

from locans import limits
from locans.errors import LocansError
from locans.media.cache import Cache
from locans.ui.page import Page
from locans.ui.serving import uploads
from locans.ui.serving.guard import Guard
from locans.ui.visits import desk

SWEEP_SECONDS = 60
STYLES = [
    Path(__file__).parents[1] / name
    for name in ("page.css", "visits/visits.css", "ask/ask.css", "guide/guide.css")
]

# System fonts, because Gradio's themes would fetch theirs from another host.
THEME = gr.themes.Base(
    primary_hue="blue",
    neutral_hue="slate",
    radius_size="lg",
    font=[gr.themes.Font(name) for name in ("system-ui", "sans-serif")],
    font_mono=[gr.themes.Font(name) for name in ("ui-monospace", "monospace")],
).set(
    body_text_color_subdued="*neutral_500",
    body_text_color_subdued_dark="*neutral_400",
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_700",
    input_border_width="1px",
)


def launch(demo: Page, host: str | None = None, port: int | None = None) -> None:
    """Serve until interrupted, and then end the process."""
    default_host = "0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1"
    host = host or os.environ.get("GRADIO_SERVER_NAME") or default_host
    styles = "".join(path.read_text(encoding="utf-8") for path in STYLES)
    Thread(target=_sweep_for_ever, daemon=True).start()
    try:
        demo.launch(
            server_name=host,
            server_port=port,
            theme=THEME,
            head=f"<style>{styles}</style>",  # the `css` option rewrites selectors, and breaks `:is(a, b)`
            max_file_size=int(limits.UPLOAD.value * 2**20),
            app_kwargs={"middleware": [Middleware(Guard)], "routes": list(demo.routes)},
            footer_links=["api"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            prevent_thread_lock=True,
        )
    except OSError as error:
        if "port" not in str(error):
            raise
        place = f"port {port}" if port else "any usual port"
        raise LocansError(
            f"Cannot listen on {place} of {host}: it is busy, so choose one with --port."
        ) from None
    if current_thread() is main_thread():  # Gradio's reload mode runs app.py again in another
        demo.block_thread()
        sys.stdout.flush()
        os._exit(0)  # a normal exit aborts if a model is running, and every write is atomic


def _sweep_for_ever() -> None:
    cache = Cache()
    while True:
        uploads.sweep()
        desk.sweep()
        cache.sweep()
        time.sleep(SWEEP_SECONDS)
