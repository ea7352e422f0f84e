"""The options of Gradio listeners, which the endpoints and the AssistQ tab use."""

from typing import Any

QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "multiple"}
MODEL_WORK: dict[str, Any] = {"concurrency_limit": 8, "concurrency_id": "models"}  # these take turns
