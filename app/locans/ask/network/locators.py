"""Question localization (section III-B). Each locator reads the question alone, never an option."""

import torch
from torch import Tensor, nn

from locans.ask.network.design import Design
from locans.ask.network.layers import (
    SCALAR_GAIN,
    BilinearFusion,
    Encoded,
    max_within,
    mean_within,
    similarity,
)

FUSION_GAIN = 0.3  # keeps the part that can learn clips by heart from outrunning the rest


class PooledLocator(nn.Module):
    """Eq. 6: all N scores from the question and the video, each pooled over time."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.fusion = BilinearFusion(design, sum(design.scales))

    def forward(self, encoded: Encoded, masks: Tensor) -> Tensor:
        """(batch, N) logits for the (N, clips) masks of the proposals that it was trained with."""
        return self.fusion(encoded.question[:, 0], encoded.video[:, 0].amax(-2))


class SimilarityLocator(nn.Module):
    """Beyond the paper: each proposal is scored from its own features, so any proposal set will do.

    Untrained, a score is the mean of SigLIP2's image-text logits over the proposal's frames. Training
    weighs that against the best frame, the proposal's length and a bi-fusion of its slice, and learns how
    far to discount frames that match any question.
    """

    typical: Tensor  # the mean of the training questions' embeddings

    def __init__(self, design: Design, features: int) -> None:
        super().__init__()
        self.fusion = BilinearFusion(design, 1)
        for parameter in self.fusion.scores.parameters():
            nn.init.zeros_(parameter)
        self.dials = nn.Parameter(torch.zeros(4))  # the four scalars that `forward` names
        self.register_buffer("typical", torch.zeros(features))

    def forward(self, encoded: Encoded, masks: Tensor) -> Tensor:
        sharpness, peak, discount, length = SCALAR_GAIN * self.dials
        frames = similarity(encoded.inputs.video, encoded.inputs.text[:, 0, :1] - discount * self.typical)
        with torch.autocast(frames.device.type, enabled=False):
            matches = mean_within(frames, masks) + peak * max_within(frames, masks)
        learnt = FUSION_GAIN * self.fusion(encoded.question[:, :1], max_within(encoded.video[:, 0], masks))
        return (sharpness.exp() * matches + learnt)[..., 0] + length * masks.float().mean(-1).log()


class SoftLocator(nn.Module):
    """Table IV's soft attention: the question's attention over the clips takes the place of a slice."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(design.width, design.width), nn.Linear(design.width, design.width)

    def attention(self, encoded: Encoded) -> Tensor:
        """(batch, 1, clips), summing to 1."""
        query, keys = self.query(encoded.question[:, :1]), self.key(encoded.video[:, 0])
        return (query @ keys.mT / query.shape[-1] ** 0.5).softmax(-1)

    def forward(self, encoded: Encoded, masks: Tensor) -> Tensor:
        """Only to show and measure where it looks: the logarithm of each proposal's mean attention."""
        return mean_within(self.attention(encoded).mT, masks)[..., 0].log()


class NoLocator(nn.Module):
    """Table IV's "w/o QL"."""

    def forward(self, encoded: Encoded, masks: Tensor) -> Tensor:
        """The longest proposal always wins."""
        lengths = masks.sum(-1).expand(len(encoded.video), -1)
        return (lengths == lengths.max()).float().log()


def make_locator(design: Design, features: int) -> nn.Module:
    if design.variant == "no-ql":
        return NoLocator()
    if design.variant == "soft-attention":
        return SoftLocator(design)
    return PooledLocator(design) if design.scorer == "eq6" else SimilarityLocator(design, features)
