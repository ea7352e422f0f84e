"""What a pipeline can be told when it is loaded."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from locans.errors import InputError

if TYPE_CHECKING:
    from locans.models.device import Runtime


@dataclass(frozen=True)
class Settings:
    """Models are hub names (`owner/name`, or `owner/name@revision`) or folders. None chooses by device."""

    locator: str = "google/siglip2-base-patch16-224"
    answerer: str = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    transcriber: str = "openai/whisper-base"
    device: str | None = None  # cuda, mps or cpu
    precision: str | None = None  # int8, bfloat16, float16 or float32
    frames: int | None = None  # that the answerer sees
    frame_side: int | None = None  # of those frames, in pixels

    def __post_init__(self) -> None:
        if any(value is not None and value < 1 for value in (self.frames, self.frame_side)):
            raise InputError("The number of frames and their size must be at least 1.")

    def runtime(self) -> "Runtime":
        from locans.models.device import Runtime

        return Runtime.choose(self.device, self.precision)
