"""The largest inputs that are accepted. Each is set above real use, and has an environment variable."""

import os
from dataclasses import dataclass

from locans.errors import InputError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: float
    unit: str

    @property
    def value(self) -> float:
        text = os.environ.get(self.variable) or self.default
        try:
            return float(text)
        except ValueError:
            raise InputError(f"{self.variable} must be a number of {self.unit}, not {text!r}.") from None

    def check(self, amount: float, what: str) -> None:
        """Refuse `what`, such as "The question", if its `amount` is past the limit."""
        if amount > self.value:
            raise InputError(
                f"{what} is over the limit of {self.value:g} {self.unit} ({self.variable} sets it)."
            )


UPLOAD = Limit("LOCANS_MAX_UPLOAD_MB", 4096, "MB")
DURATION = Limit("LOCANS_MAX_MINUTES", 240, "minutes")
FRAME = Limit("LOCANS_MAX_FRAME_MEGAPIXELS", 40, "megapixels")
PHOTO = Limit("LOCANS_MAX_PHOTO_MEGAPIXELS", 120, "megapixels")
QUESTION = Limit("LOCANS_MAX_QUESTION_CHARACTERS", 1000, "characters")
SCRIPT = Limit("LOCANS_MAX_SCRIPT_CHARACTERS", 500_000, "characters")
PDF_PAGES = Limit("LOCANS_MAX_PDF_PAGES", 600, "pages")
PDF_TEXT = Limit("LOCANS_MAX_PDF_CHARACTERS", 2_000_000, "characters")
PDF_SECONDS = Limit("LOCANS_MAX_PDF_SECONDS", 90, "seconds")
SCANNED_PAGES = Limit("LOCANS_MAX_SCANNED_PAGES", 80, "scanned pages")
OPTIONS = Limit("LOCANS_MAX_OPTIONS", 20, "options")
OPTION_TEXT = Limit("LOCANS_MAX_OPTION_CHARACTERS", 2000, "characters")
BUTTONS = Limit("LOCANS_MAX_BUTTONS", 200, "buttons")
QUEUE = Limit("LOCANS_MAX_QUEUE", 64, "requests")
SERVER_WAIT = Limit("LOCANS_SERVER_SECONDS", 300, "seconds")
GPU_CALL = Limit("LOCANS_GPU_SECONDS", 15, "seconds")
CACHE_SIZE = Limit("LOCANS_CACHE_MB", 2048, "MB")
MODELS_SIZE = Limit("LOCANS_MODELS_MB", 2048, "MB")
RETENTION = Limit("LOCANS_KEEP_HOURS", 24, "hours")
UPLOADS_SIZE = Limit("LOCANS_UPLOADS_MB", 8192, "MB")
