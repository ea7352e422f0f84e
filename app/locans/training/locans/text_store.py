"""Text features, computed once and then mapped from the disk. NExT-QA's would fill several gigabytes."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open

from locans.errors import LocansError
from locans.media.cache import cache_folder
from locans.models import hub
from locans.models.checkpoint import write_tensors
from locans.models.device import Runtime
from locans.models.tokens.encoders import TextEncoder, load_text_encoder, text_kind
from locans.progress import Progress

FOLDER = "text-v1"  # in the cache folder
TEXTS_PER_FILE = 256


class TextStore:
    """Stands in for the encoder, for the texts that it holds."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.key, self.width = folder, (folder.name,), 0
        self.tokens: dict[str, np.ndarray] = {}
        self.read()

    def read(self) -> None:
        for file in sorted(self.folder.glob("*.safetensors")):
            try:
                with safe_open(file, "pt") as stored:
                    lengths, rows = (
                        json.loads(stored.metadata()["lengths"]),
                        stored.get_tensor("rows").numpy(),
                    )
            except (SafetensorError, KeyError, TypeError, ValueError):
                continue  # its texts are computed again
            self.width = rows.shape[1]
            self.tokens |= zip(lengths, np.split(rows, np.cumsum([*lengths.values()])[:-1]), strict=True)

    def write(self, tokens: dict[str, np.ndarray]) -> None:
        lengths = json.dumps({text: len(rows) for text, rows in tokens.items()})
        file = self.folder / f"{hashlib.sha256(lengths.encode()).hexdigest()[:16]}.safetensors"
        rows = torch.from_numpy(np.concatenate([*tokens.values()])).half()
        write_tensors(file, {"rows": rows}, lengths=lengths)

    def embed_tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [self.tokens[text] for text in texts]


def store_folder(name: str, runtime: Runtime) -> Path:
    return cache_folder() / FOLDER / f"{hub.fingerprint(hub.fetch(name))}-{runtime.precision}"


def prepare_texts(
    name: str, texts: Iterable[str], accelerator: Accelerator, progress: Progress
) -> TextEncoder:
    """An encoder that has these texts at hand. The processes share out those that are new."""
    runtime = Runtime.choose(str(accelerator.device))
    if text_kind(name) == "glove":  # a look-up is as quick as any store
        return load_text_encoder(name, runtime)
    store = TextStore(store_folder(name, runtime))
    missing = sorted(set(texts) - store.tokens.keys(), key=lambda text: (len(text), text))
    accelerator.wait_for_everyone()  # all agree on what is missing
    if own := missing[accelerator.process_index :: accelerator.num_processes]:
        encoder = load_text_encoder(name, runtime)
        for start in range(0, len(own), TEXTS_PER_FILE):
            progress(f"Encoding {len(missing)} texts", start / len(own))
            part = own[start : start + TEXTS_PER_FILE]
            store.write(dict(zip(part, encoder.embed_tokens(part), strict=True)))
    accelerator.wait_for_everyone()
    if missing:
        store.read()
    if any(text not in store.tokens for text in missing):
        raise LocansError(
            "Some text features are missing: LOCANS_CACHE must be one folder for all processes."
        )
    return store
