"""From features and spans to the network's tensors."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from locans.spans import Span

WHOLE = Span(0.0, 1.0)  # the network's spans are fractions of the video
MAX_TOKENS = 64  # L_q at most
ROUNDING = 1e-6  # clips


class Inputs(NamedTuple):
    """A batch. An example's sequence 0 is its question, and any others are "question + option"."""

    video: Tensor  # (batch, clips, d_v)
    text: Tensor  # (batch, sequences, tokens, d_q)
    lengths: Tensor  # (batch, sequences); 0 where an example has fewer options than others

    @classmethod
    def of(
        cls, videos: Sequence[np.ndarray], texts: Sequence[Sequence[np.ndarray]], device: torch.device
    ) -> "Inputs":
        """From each example's (clips, d_v) video and its (tokens, d_q) sequences."""
        lengths = np.zeros((len(texts), max(map(len, texts))), np.int64)
        for i, sequences in enumerate(texts):
            lengths[i, : len(sequences)] = [min(len(tokens), MAX_TOKENS) for tokens in sequences]
        text = np.zeros((*lengths.shape, lengths.max(), texts[0][0].shape[1]), texts[0][0].dtype)
        for i, sequences in enumerate(texts):
            for j, tokens in enumerate(sequences):
                text[i, j, : len(tokens)] = tokens[-MAX_TOKENS:] if j else tokens[:MAX_TOKENS]
        tensors = [torch.from_numpy(array).to(device) for array in (np.stack(videos), text, lengths)]
        return cls(tensors[0].float(), tensors[1].float(), tensors[2])


def sequences(question: str, options: Sequence[str] = ()) -> list[str]:
    """The texts that `Inputs` expects. The locator reads only the first."""
    return [question, *(f"{question} {option}" for option in options)]


def clip_range(span: Span, clips: int) -> slice:
    """The clips whose middles lie in the span, or else the one clip that holds the span's middle."""
    start, end = (math.ceil(edge * clips - 0.5 - ROUNDING) for edge in span)
    if start < end:
        return slice(start, end)
    nearest = min(int(span.middle * clips), clips - 1)
    return slice(nearest, nearest + 1)


def clip_masks(spans: Sequence[Span], clips: int) -> Tensor:
    """(spans, clips), true inside each span."""
    masks = torch.zeros(len(spans), clips, dtype=torch.bool)
    for mask, span in zip(masks, spans, strict=True):
        mask[clip_range(span, clips)] = True
    return masks


def to_clips(features: np.ndarray, clips: int) -> np.ndarray:
    """Evenly spaced features, however many, as (clips, d_v): each clip is the mean of its own."""
    if len(features) == clips:
        return features
    return np.stack([features[clip_range(part, len(features))].mean(0) for part in WHOLE.split(clips)])
