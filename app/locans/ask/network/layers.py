"""The parts that the paper's modules are made of."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from locans.ask.network.design import Design
from locans.ask.network.inputs import Inputs

FEED_FORWARD = 2  # times d_model
POSITION_SPREAD = 0.5  # against features of spread 1: position reaches Eq. 6 in no other way
LEAST_SPREAD = 0.1  # of the mean spread, so that a nearly constant channel is not blown up
SCALAR_GAIN = 10.0  # on lone scalars, which Adam would otherwise move too slowly to matter
SIMILARITY_SCALE = 100.0  # about SigLIP2's own, from cosines to logits


class Encoded(NamedTuple):
    """A batch after Eq. 5."""

    inputs: Inputs
    question: Tensor  # max(q_cross): (batch, sequences, d_model)
    video: Tensor  # v_cross: (batch, sequences, clips, d_model)


class Standardize(nn.Module):
    """Gives each channel of the pretrained features mean 0 and spread 1 on the training set."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, rows: Tensor) -> None:
        spread = rows.std(0, correction=0)
        self.mean.copy_(rows.mean(0))
        self.spread.copy_(spread.clamp_min(LEAST_SPREAD * spread.mean()) if spread.any() else spread + 1)

    def forward(self, features: Tensor) -> Tensor:
        return torch.addcmul(-self.mean / self.spread, features, 1 / self.spread)


class Embedding(nn.Module):
    """Section III-A's fully connected layer to d_model, and BERT's learnt position embeddings."""

    def __init__(self, features: int, positions: int, design: Design) -> None:
        super().__init__()
        self.standardize = Standardize(features)
        self.project = nn.Linear(features, design.width)
        self.positions = nn.Parameter(torch.randn(positions, design.width) * POSITION_SPREAD)
        self.finish = nn.Sequential(nn.LayerNorm(design.width), nn.Dropout(design.dropout))

    def forward(self, features: Tensor) -> Tensor:
        return self.finish(self.project(self.standardize(features)) + self.positions[: features.shape[-2]])


class Attention(nn.Module):
    """Eq. 1, then section IV-C's feed-forward module, each with dropout, a residual and a layer norm."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        width, self.heads = design.width, design.heads
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))
        self.feed_forward = nn.Sequential(
            nn.Linear(width, FEED_FORWARD * width), nn.ReLU(), nn.Linear(FEED_FORWARD * width, width)
        )
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(design.dropout)

    def forward(self, queries: Tensor, context: Tensor, real: Tensor | None = None) -> Tensor:
        """(batch, N_q, d) `queries` attend to (batch, N_kv, d) `context`, where `real` is true."""
        heads = [
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(queries), self.key(context), self.value(context))
        ]
        mask = None if real is None else real[:, None, None]
        attended = F.scaled_dot_product_attention(heads[0], heads[1], heads[2], mask).transpose(1, 2)
        states = self.first_norm(queries + self.dropout(self.merge(attended.flatten(2))))
        return self.second_norm(states + self.dropout(self.feed_forward(states)))


class CrossAttention(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.question, self.video = Attention(design), Attention(design)

    def forward(self, question: Tensor, video: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        return self.question(question, video), self.video(video, question, real)  # Eq. 4, Eq. 5


class BilinearFusion(nn.Module):
    """The bi-fusion of Eq. 6 and 7, as low-rank bilinear pooling: P (tanh(U q) * tanh(V v))."""

    def __init__(self, design: Design, outputs: int) -> None:
        super().__init__()
        self.question, self.video = (
            nn.Sequential(nn.LayerNorm(design.width), nn.Linear(design.width, design.width), nn.Tanh())
            for _ in range(2)
        )
        self.dropout = nn.Dropout(design.dropout)
        self.scores = nn.Linear(design.width, outputs)

    def forward(self, question: Tensor, video: Tensor) -> Tensor:
        return self.scores(self.dropout(self.question(question) * self.video(video)))


def max_within(sequence: Tensor, masks: Tensor) -> Tensor:
    """Max pooling of (..., length, d) within each of (..., n, length) masks, to (..., n, d)."""
    outside = torch.zeros_like(masks, dtype=sequence.dtype).masked_fill_(~masks, -torch.inf)
    return (sequence.unsqueeze(-3) + outside.unsqueeze(-1)).max(-2).values


def mean_within(sequence: Tensor, masks: Tensor) -> Tensor:
    """As `max_within`. The masks may also be weights."""
    weights = masks.to(sequence.dtype)
    return weights / weights.sum(-1, keepdim=True) @ sequence


def similarity(frames: Tensor, sentences: Tensor) -> Tensor:
    """SigLIP2's logits, (..., frames, sentences). They differ by less than half precision can hold."""
    with torch.autocast(frames.device.type, enabled=False):
        return frames.float() @ (SIMILARITY_SCALE * sentences.float()).mT
