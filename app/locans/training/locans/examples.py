"""A split's questions with their features, as batches for the LocAns network."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from locans.ask.network.design import Design
from locans.ask.network.inputs import WHOLE, Inputs, sequences, to_clips
from locans.datasets.feature_files import Features
from locans.datasets.msrvtt import Joined
from locans.datasets.records import Record
from locans.datasets.vocabulary import answer_key
from locans.errors import InputError
from locans.media.video import sample_times
from locans.models.tokens.encoders import TextEncoder, plain
from locans.spans import Span

UNKNOWN = -1  # an answer that the vocabulary lacks, which no prediction can equal


class Batch(NamedTuple):
    inputs: Inputs
    answers: torch.Tensor  # (batch,) indices
    boundaries: list[tuple[Span, ...]]  # in fractions of each video


def texts_of(record: Record, design: Design) -> list[str]:
    options = record.options if design.answers == "choice" else ()
    return sequences(plain(record.question), [plain(option) for option in options])


class Examples:
    def __init__(
        self,
        records: Sequence[Record],
        videos: Mapping[str, Features],
        text: TextEncoder,
        vocabulary: Sequence[str],
        design: Design,
        join: int = 1,
    ) -> None:
        """With `join` above 1, each question's video is put among others of this split."""
        self.records, self.videos, self.text, self.design, self.join = records, videos, text, design, join
        self._indices = {answer: index for index, answer in enumerate(vocabulary)}
        self._pool = sorted({record.video_id for record in records})
        self._durations = {name: videos[name].duration or 1.0 for name in self._pool}
        self._middles = sample_times(WHOLE, design.clips)
        if 0 < len(self._pool) < join:
            raise InputError(f"A split has only {len(self._pool)} videos, too few to join {join}.")

    def __len__(self) -> int:
        return len(self.records)

    def batch(self, indices: Sequence[int], device: torch.device, draw: str = "") -> Batch:
        """Another `draw` joins each video with other neighbours."""
        records = [self.records[index] for index in indices]
        videos = [self._video(self.records[index], f"{draw} {index}") for index in indices]
        texts = [self.text.embed_tokens(texts_of(record, self.design)) for record in records]
        return Batch(
            Inputs.of([clips for clips, _ in videos], texts, device),
            torch.tensor([self._answer(record) for record in records], device=device),
            [boundaries for _, boundaries in videos],
        )

    def _answer(self, record: Record) -> int:
        if self.design.answers == "choice":
            return record.options.index(record.answer)
        return self._indices.get(answer_key(record.answer), UNKNOWN)

    def _video(self, record: Record, seed: str) -> tuple[np.ndarray, tuple[Span, ...]]:
        if self.join == 1:
            rows, duration = self.videos[record.video_id]
            return to_clips(rows, self.design.clips), _fractions(record.boundaries, duration)
        joined = Joined.around(record.video_id, self.join, self._pool, self._durations, seed)
        shown = (joined.shown_at(middle * joined.duration) for middle in self._middles)
        clips = [(rows := self.videos[clip].rows)[int(gone * len(rows))] for clip, gone in shown]
        return np.array(clips), _fractions([joined.boundary(record.video_id)], joined.duration)


def _fractions(spans: Sequence[Span], duration: float | None) -> tuple[Span, ...]:
    return tuple(Span(start / duration, end / duration) for start, end in spans) if duration else ()
