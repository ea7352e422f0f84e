"""LocAns as in the paper's Figure 2: represent the features, locate the question, answer from the slice."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from locans.ask.network.design import Design
from locans.ask.network.inputs import MAX_TOKENS, WHOLE, Inputs, clip_masks
from locans.ask.network.layers import (
    Attention,
    CrossAttention,
    Embedding,
    Encoded,
    max_within,
    mean_within,
    similarity,
)
from locans.ask.network.locators import SimilarityLocator, SoftLocator, make_locator
from locans.ask.network.predictors import Segments, make_predictor
from locans.spans import Scales, Span, iou, proposals


class LocAns(nn.Module):
    masks: Tensor  # (N, clips), true inside each proposal

    def __init__(self, design: Design, video_width: int, text_width: int, answers: int) -> None:
        """`answers` is the size of the vocabulary, if there is one."""
        super().__init__()
        self.design = design
        self.spans = [proposal.span for proposal in proposals(WHOLE, design.scales)]
        self.register_buffer("masks", clip_masks(self.spans, design.clips), persistent=False)
        self.video_embedding = Embedding(video_width, design.clips, design)
        self.text_embedding = Embedding(text_width, MAX_TOKENS, design)
        self.video_self = nn.ModuleList(Attention(design) for _ in range(design.self_layers))
        self.text_self = nn.ModuleList(Attention(design) for _ in range(design.self_layers))
        self.cross = nn.ModuleList(CrossAttention(design) for _ in range(design.cross_layers))
        self.predictor = make_predictor(design, answers, text_width)
        self.locator = make_locator(design, text_width)

    def encode(self, inputs: Inputs) -> Encoded:
        """Eq. 2 to 5."""
        batch, sequences, tokens, _ = inputs.text.shape
        real = torch.arange(tokens, device=inputs.text.device) < inputs.lengths.clamp_min(1).view(-1, 1)
        question, video = self.text_embedding(inputs.text.flatten(0, 1)), self.video_embedding(inputs.video)
        for layer in self.text_self:
            question = layer(question, question, real)  # Eq. 2
        for layer in self.video_self:
            video = layer(video, video)  # Eq. 3
        video = video[:, None].expand(-1, sequences, -1, -1).flatten(0, 1)
        for layer in self.cross:
            question, video = layer(question, video, real)
        pooled = max_within(question, real[:, None])
        return Encoded(inputs, pooled.view(batch, sequences, -1), video.unflatten(0, (batch, sequences)))

    def segments(self, encoded: Encoded, masks: Tensor) -> Segments:
        """The slices of Eq. 7, pooled, for (batch or 1, segments, clips) masks."""
        if isinstance(self.locator, SoftLocator):
            weights = self.locator.attention(encoded) * masks
            states = mean_within(encoded.video, weights[:, None])
            return Segments(states, mean_within(encoded.inputs.video, weights))
        return Segments(max_within(encoded.video, masks[:, None]), mean_within(encoded.inputs.video, masks))

    def answer(self, encoded: Encoded, located: Tensor) -> Tensor:
        """Eq. 7's (batch, K) logits, from the proposal that is best by the (batch, N) scores `located`."""
        if self.training and self.design.variant == "no-ql-loss":
            # An argmax passes no gradient. A straight-through sample is as hard, and does.
            chosen = F.gumbel_softmax(located.float(), hard=True)[:, None]
            states, frames = self.segments(encoded, self.masks[None])
            return self.predictor(encoded, Segments(chosen[:, None] @ states, chosen @ frames))[:, 0]
        masks = self.masks[located.argmax(-1), None]
        if not self.design.has_proposals:
            masks = torch.ones_like(masks)
        return self.predictor(encoded, self.segments(encoded, masks))[:, 0]

    @torch.no_grad()
    def pseudo_labels(self, encoded: Encoded, answers: Tensor) -> Tensor:
        """Figure 3: the proposal under which the right answer is likeliest. All N go in one batch."""
        scores = self.predictor(encoded, self.segments(encoded, self.masks[None])).float().log_softmax(-1)
        evidence = scores.take_along_dim(answers[:, None, None], -1)
        if isinstance(
            self.locator, SimilarityLocator
        ):  # "man" fits many clips; the question tells them apart
            matches = similarity(encoded.inputs.video, encoded.inputs.text[:, 0, :1])
            evidence += self.design.label_prior * mean_within(matches, self.masks)
        return evidence[..., 0].argmax(-1)

    def forward(
        self,
        inputs: Inputs,
        answers: Tensor,
        answer_loss: bool = True,
        locator_loss: bool = True,
        human_labels: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """The losses asked for, given the index of each right answer.

        `human_labels` is (batch, N), from `boundary_labels`. Without it, no boundary is involved.
        """
        encoded = self.encode(inputs)
        located = self.locator(encoded, self.masks)
        losses = {}
        if answer_loss:
            losses["answer_loss"] = F.cross_entropy(self.answer(encoded, located), answers)  # Eq. 8
        if locator_loss:
            losses["locator_loss"] = F.cross_entropy(
                located, self._labels(encoded, answers, human_labels)
            )  # Eq. 9
        return losses

    def _labels(self, encoded: Encoded, answers: Tensor, human: Tensor | None) -> Tensor:
        """An example without a human label has its pseudo label, if there are answers to make one from."""
        if human is not None and self.design.answers == "none":
            return human
        pseudo = self.pseudo_labels(encoded, answers)
        if human is None:
            return pseudo
        return human.where(human.any(-1, keepdim=True), F.one_hot(pseudo, len(self.spans)).to(human))


def boundary_labels(boundaries: Sequence[Sequence[Span]], scales: Scales) -> Tensor:
    """(batch, N) targets in proportion to each proposal's IoU. Boundaries are fractions of the video.

    Where the locator is unsure, such targets favour a span that covers its guesses, as mIoU does.
    A row sums to 1, or to 0 for an example with no boundary inside its video.
    """
    spans = [proposal.span for proposal in proposals(WHOLE, scales)]
    overlaps = torch.tensor([[iou(span, own) for span in spans] for own in boundaries])
    return F.normalize(overlaps, p=1)
