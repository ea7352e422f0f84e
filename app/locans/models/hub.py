"""Finding a model's files: in a folder, on this disk from an earlier download, or on the hub."""

import hashlib
from contextlib import suppress
from pathlib import Path

from locans.errors import LocansError

# The commits that the documented results were measured with.
REVISIONS = {
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}
FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja"]  # nothing that would be unpickled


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
                allow_patterns=FILES,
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


def fingerprint(folder: Path) -> str:
    """Identifies a model in cache keys. It changes when any of the model's files does."""
    stats = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.*"))
    return hashlib.sha256(repr((str(folder.resolve()), stats)).encode()).hexdigest()[:16]
