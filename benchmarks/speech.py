"""Word errors, sentence times and processor time of Whisper models, on speech alone and over other sound.

python benchmarks/speech.py SHARE [MODEL ...] [--clips 4] [--seed 0] [--library]

SHARE is /usr/share with Debian's asterisk-core-sounds-en, asterisk-core-sounds-en-g722 and
asterisk-moh-opsound-g722: recorded telephone prompts with their text, and music. The text only scores.
`--library` runs transformers' long-form decoding on the same clips, with its fallbacks and word times.
"""

import gzip
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import av
import numpy as np
import typer
from transformers import WhisperForConditionalGeneration, WhisperProcessor
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from locans.datasets.appliances.camera import save_video
from locans.media.cache import Cache
from locans.media.script import Line
from locans.media.speech import voice
from locans.media.speech.sound import RATE
from locans.media.video import VideoFile
from locans.models import hub
from locans.models.device import Runtime
from locans.models.speech.whisper import Whisper
from locans.settings import WHISPER
from locans.spans import Span

SECONDS = 34
LEVEL = 0.05  # of the speech, as a root mean square
BELOW = {"alone": np.inf, "music": 0, "crowd": 5}  # decibels by which the other sound is quieter
VOICES = 12  # in a crowd: other prompts, played backwards
LONG_FORM = {
    "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "logprob_threshold": -1.0,
    "compression_ratio_threshold": 1.35,
    "no_speech_threshold": 0.6,
    "return_timestamps": True,
    "return_token_timestamps": True,
    "return_segments": True,
}

normalised = EnglishTextNormalizer({})


def samples_of(path: Path) -> np.ndarray:
    with av.open(str(path), format="g722") as file:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode()]).astype(np.float32)
    return samples * LEVEL / samples.std()


def prompts(share: Path) -> list[tuple[str, Path]]:
    """Whole sentences in plain words."""
    listing = gzip.decompress((share / "doc/asterisk-core-sounds-en/core-sounds-en.txt.gz").read_bytes())
    rows = re.findall(r"^([\w-]+): ([A-Z][\w ,.']{30,150})$", listing.decode(errors="replace"), re.MULTILINE)
    files = {path.stem: path for path in share.glob("asterisk/sounds/en_*/*.g722")}
    return [(text, files[name]) for name, text in rows if name in files]


def clips(
    share: Path, kind: str, count: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray, list[Line]]]:
    """The speech, the other sound, and what is said. Every kind has the same speech."""
    said, tunes, size = prompts(share), sorted(share.glob("asterisk/moh/*.g722")), SECONDS * RATE
    for number in range(count):
        random = np.random.default_rng([seed, number])
        order = (said[n] for n in random.permutation(len(said)))
        speech, lines, at = np.zeros(size, np.float32), [], random.integers(3 * RATE)
        for text, path in order:
            if at + len(samples := samples_of(path)) > size:
                break
            speech[at : at + len(samples)] = samples
            loud = (at + np.flatnonzero(abs(samples) > LEVEL / 2)) / RATE
            lines.append(Line(text, Span(loud[0], loud[-1])))
            at += len(samples) + random.integers(RATE)
        if kind == "crowd":
            other = sum(np.resize(samples_of(next(order)[1])[::-1], size) for _ in range(VOICES))
        else:
            other = samples_of(tunes[number % len(tunes)])[20 * RATE :][:size]
        yield speech, other * LEVEL / np.std(other) * 10 ** (-BELOW[kind] / 20), lines


def filmed(samples: np.ndarray, folder: Path) -> VideoFile:
    pictures = [np.zeros((32, 32, 3), np.uint8)] * SECONDS
    save_video(folder / "clip.mp4", pictures, (32, 32), 1, {}, (samples, RATE))
    return VideoFile.open(folder / "clip.mp4")


def words(lines: list[Line]) -> list[str]:
    return [word for line in lines for word in normalised(line.text).replace(".", " ").split()]


def edits(truth: list[str], heard: list[str]) -> int:
    row = list(range(len(heard) + 1))
    for n, word in enumerate(truth, 1):
        above, row = row, [n]
        for m, other in enumerate(heard):
            row.append(min(above[m] + (word != other), above[m + 1] + 1, row[m] + 1))
    return row[-1]


def ours(name: str) -> Callable[[VideoFile], list[Line]]:
    whisper = Whisper(name)
    return lambda video: whisper.transcribe(video, Cache(video.path.parent))


def long_form(name: str) -> Callable[[VideoFile], list[Line]]:
    runtime, folder = Runtime.choose(), hub.fetch(name)
    model = runtime.place(runtime.load(WhisperForConditionalGeneration, folder))
    processor = WhisperProcessor.from_pretrained(folder)

    def transcribe(video: VideoFile) -> list[Line]:
        samples = voice.listen(video, video.whole).samples
        inputs = processor.feature_extractor(
            samples, sampling_rate=RATE, truncation=False, return_attention_mask=True, return_tensors="pt"
        ).to(runtime.device, runtime.dtype)
        out = model.generate(**inputs, **LONG_FORM)
        return [
            Line(
                processor.decode(part["tokens"], skip_special_tokens=True),
                Span(*part["token_timestamps"][[1, -1]].tolist()),
            )
            for part in out["segments"][0]
        ]

    return transcribe


def main(
    share: Path,
    models: Annotated[list[str] | None, typer.Argument()] = None,
    count: Annotated[int, typer.Option("--clips")] = 4,
    seed: int = 0,
    library: bool = False,
) -> None:
    for name in models or [WHISPER]:
        transcribe = (long_form if library else ours)(name)
        for kind in BELOW:
            wrong, total, offsets, seconds, invented = 0, 0, [], 0.0, 0
            for speech, other, truth in clips(share, kind, count, seed):
                with tempfile.TemporaryDirectory() as folder:
                    video, began = filmed(speech + other, Path(folder)), time.process_time()
                    lines = transcribe(video)
                    seconds += time.process_time() - began
                    if kind == "music" and not library:
                        invented += len(words(transcribe(filmed(other, Path(folder)))))
                wrong, total = wrong + edits(words(truth), words(lines)), total + len(words(truth))
                starts = np.array([line.span.start for line in lines] or [np.inf])
                offsets += [abs(starts - line.span.start).min() for line in truth]
            print(
                f"{name}, {kind}: {wrong / total:.1%} of {total} words wrong, "
                f"{np.mean(np.array(offsets) < 0.3):.0%} of {len(offsets)} starts within 0.3 s, "
                f"{seconds / count:.1f} s of processor time a clip"
                + (f", {invented} words from the music alone" if kind == "music" and not library else ""),
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
