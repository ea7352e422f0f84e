"""Finding a model's files: in a folder, on this disk from an earlier download, or on the hub."""

import hashlib
from contextlib import suppress
from pathlib import Path

from locans.errors import LocansError
from locans.media.files import read_json
from locans.settings import REVISIONS

FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja"]  # nothing that would be unpickled
ESSENTIAL = [  # all that is read of a default model, and so all that a Space preloads
    *("config.json", "generation_config.json", "preprocessor_config.json"),
    *("tokenizer.json", "tokenizer_config.json", "model.safetensors"),
]


def fetch(name: str | Path) -> Path:
    """The folder of a model, given as a folder, `owner/name` or `owner/name@revision`.

    A download shows its progress on standard error. A model that is already on disk needs no network.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    repo, _, revision = str(name).partition("@")

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(
                repo,
                revision=revision or REVISIONS.get(repo),
                allow_patterns=ESSENTIAL if offline and repo in REVISIONS else FILES,
                ignore_patterns=["*/*"],
                local_files_only=offline,
            )
        )

    with suppress(OSError, ValueError):
        if any((folder := snapshot(offline=True)).glob("*.safetensors")):
            return folder
    try:
        folder = snapshot(offline=False)
    except Exception as error:  # the hub's client passes on the errors of several libraries
        raise LocansError(
            f"The model {name} is not a folder and could not be downloaded ({type(error).__name__}): "
            "check its name, the connection and the free disk space."
        ) from error
    if not any(folder.glob("*.safetensors")):
        raise LocansError(f"The model {name} has no safetensors weights.")
    return folder


def model_type(folder: Path) -> str:
    """Its family, as transformers names it."""
    if not (path := folder / "config.json").is_file():
        raise LocansError(f"{folder} is not a model's folder: it has no config.json.")
    return str(config.get("model_type")) if isinstance(config := read_json(path), dict) else ""


def fingerprint(folder: Path) -> str:
    """Identifies a model in cache keys. It changes when any of the model's files does."""
    stats = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.*"))
    return hashlib.sha256(repr((str(folder.resolve()), stats)).encode()).hexdigest()[:16]
