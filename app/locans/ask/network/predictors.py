"""Answer prediction (section III-C). Each predictor gives Eq. 7's (batch, segments, K) logits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from locans.ask.network.design import Design
from locans.ask.network.layers import SCALAR_GAIN, BilinearFusion, Encoded, Standardize, similarity


class Segments(NamedTuple):
    """Parts of each video, pooled over time."""

    states: Tensor  # of v_cross: (batch, sequences, segments, d_model)
    frames: Tensor  # of the pretrained features: (batch, segments, d_v)


class ChoicePredictor(nn.Module):
    """One score for each "question + option" sequence."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.fusion = BilinearFusion(design, 1)

    def forward(self, encoded: Encoded, segments: Segments) -> Tensor:
        scores = self.fusion(encoded.question[:, 1:, None], segments.states[:, 1:])[..., 0].mT
        return scores.masked_fill(encoded.inputs.lengths[:, None, 1:] == 0, -torch.inf)


class VocabularyPredictor(nn.Module):
    """One output for each answer in the vocabulary."""

    def __init__(self, design: Design, answers: int) -> None:
        super().__init__()
        self.fusion = BilinearFusion(design, answers)

    def forward(self, encoded: Encoded, segments: Segments) -> Tensor:
        return self.fusion(encoded.question[:, :1], segments.states[:, 0])


class EmbeddedPredictor(nn.Module):
    """Beyond the paper: an answer is known by its SigLIP2 embedding, so options need no vocabulary."""

    vocabulary: Tensor

    def __init__(self, design: Design, answers: int, features: int) -> None:
        super().__init__()
        self.fusion = BilinearFusion(design, design.width)
        self.standardize = Standardize(features)
        self.project = nn.Sequential(nn.Linear(features, design.width), nn.LayerNorm(design.width))
        self.sharpness = nn.Parameter(torch.zeros(()))
        self.register_buffer("vocabulary", torch.zeros(answers, features))

    def fit(self, vocabulary: Tensor) -> None:
        self.vocabulary.copy_(vocabulary)
        self.standardize.fit(vocabulary)

    def forward(self, encoded: Encoded, segments: Segments, options: Tensor | None = None) -> Tensor:
        """Scores the vocabulary, or else the (K, d_q) embeddings of `options`."""
        answers = self.vocabulary if options is None else options
        fused = self.fusion(encoded.question[:, :1], segments.states[:, 0])
        learnt = fused @ self.project(self.standardize(answers)).T
        return learnt + (SCALAR_GAIN * self.sharpness).exp() * similarity(segments.frames, answers)


def make_predictor(design: Design, answers: int, features: int) -> nn.Module:
    if design.answers == "none":
        return nn.Identity()
    if design.answers == "choice":
        return ChoicePredictor(design)
    if design.answers == "vocabulary":
        return VocabularyPredictor(design, answers)
    return EmbeddedPredictor(design, answers, features)
