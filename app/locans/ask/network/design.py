"""The network's settings. No torch, so that a wrong one is refused at once."""

from dataclasses import dataclass
from typing import Literal, get_args

from locans.errors import InputError
from locans.spans import PAPER_SCALES, Scales

Variant = Literal["full", "no-ql", "no-ql-loss", "soft-attention"]
"""Table IV: the full model, and those without the locator, without its loss, and with a soft one."""

Scorer = Literal["eq6", "similarity"]
"""The paper's Eq. 6, or a score from each proposal's own features that starts as SigLIP2's similarity."""

Answers = Literal["choice", "vocabulary", "embedded", "none"]
"""A score for each "question + option", for each entry of a vocabulary, or for any answer's embedding.

With "none" the network only locates, as when it is trained on described spans.
"""


@dataclass(frozen=True)
class Design:
    width: int = 512  # d_model
    heads: int = 8
    self_layers: int = 2
    cross_layers: int = 1
    dropout: float = 0.1
    clips: int = 16  # L_v; every video is cut into this many
    scales: Scales = PAPER_SCALES
    variant: Variant = "full"
    scorer: Scorer = "eq6"
    answers: Answers = "vocabulary"
    label_prior: float = 0.0  # with the similarity scorer, the weight of SigLIP2's logits in pseudo labels

    def __post_init__(self) -> None:
        object.__setattr__(self, "scales", tuple(self.scales))  # JSON gives a list
        for name, kind in (("variant", Variant), ("scorer", Scorer), ("answers", Answers)):
            if getattr(self, name) not in get_args(kind):
                raise InputError(f"The {name} must be one of {', '.join(get_args(kind))}.")
        if self.answers == "none" and self.variant != "full":
            raise InputError(f"The variant {self.variant} learns from answers alone, so it needs some.")
        if min(self.width, self.heads, self.clips) < 1 or min(self.self_layers, self.cross_layers) < 0:
            raise InputError("Width, heads and clips must be at least 1, and layer counts at least 0.")
        if self.width % self.heads:
            raise InputError(f"The width, {self.width}, must be a multiple of the {self.heads} heads.")
        if not 0 <= self.dropout < 1:
            raise InputError("Dropout must be at least 0 and less than 1.")
        if not 0 <= self.label_prior <= 1:
            raise InputError("The label prior must be from 0 to 1.")
        if not self.scales or min(self.scales) < 1 or len(set(self.scales)) < len(self.scales):
            raise InputError("The scales must be different whole numbers from 1 up, such as 1,2,3,4,5.")

    @property
    def has_proposals(self) -> bool:
        """Whether the answer comes from the best proposal, rather than from all of the video."""
        return self.variant in ("full", "no-ql-loss")

    @property
    def needs_siglip(self) -> bool:
        """Whether frames and sentences must be vectors in one space."""
        return self.answers == "embedded" or (self.has_proposals and self.scorer == "similarity")
