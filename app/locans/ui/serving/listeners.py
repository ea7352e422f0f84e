"""The options of Gradio listeners, by how long their work takes. Each kind has a queue of its own."""

from typing import Any

QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "multiple"}
QUICK: dict[str, Any] = QUIET | {"concurrency_limit": 8, "concurrency_id": "quick"}
ENCODING: dict[str, Any] = QUIET | {"concurrency_limit": 4, "concurrency_id": "encoding"}
MODEL_WORK: dict[str, Any] = {"concurrency_limit": 8, "concurrency_id": "models"}  # these take turns
