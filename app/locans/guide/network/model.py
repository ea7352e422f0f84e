"""The AQTC paper's context grounding network: Figure 2, Eq. 1-3 and the step network of section 2.3."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from locans.errors import InputError
from locans.guide.network.inputs import Inputs

STEP_NETWORKS = ("gru", "mlp")


@dataclass(frozen=True)
class Architecture:
    width: int = 768
    heads: int = 3
    step_network: str = "gru"
    literal: bool = False  # Eq. 1 as printed: the question is one vector, and nothing is residual
    dropout: float = 0.0  # of the frozen features, and of the whole video, which a user may not have

    def __post_init__(self) -> None:
        if self.step_network not in STEP_NETWORKS:
            raise InputError(f"The step network must be gru or mlp, not {self.step_network!r}.")
        if self.heads < 1 or self.width < 1 or self.width % self.heads:
            raise InputError(f"The width must be a multiple of the {self.heads} attention heads.")
        if not 0 <= self.dropout < 1:
            raise InputError("Dropout must be at least 0 and less than 1.")


def mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.PReLU(), nn.Linear(width, outputs))


class Projection(nn.Module):
    """ "Every feature passes the MLP", after each channel is standardised over the training set."""

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, architecture: Architecture) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.dropout = nn.Dropout(architecture.dropout)
        self.mlp = mlp(inputs, architecture.width, architecture.width)

    def fit(self, features: Sequence[Tensor]) -> None:
        if len(rows := torch.cat(list(features)).float()):
            spread, self.mean = torch.std_mean(rows, dim=0, correction=0)
            self.spread = spread + spread.mean() / 2 + 1e-6  # a channel that is nearly dead stays quiet

    def forward(self, features: Tensor) -> Tensor:
        return self.mlp(self.dropout((features.float() - self.mean) / self.spread))


class Attn(nn.Module):
    """`Attn(query, context, context)`, and its weights averaged over the heads."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(architecture.width, architecture.heads)
        self.norm = None if architecture.literal else nn.LayerNorm(architecture.width)

    def forward(self, query: Tensor, context: Tensor, hidden: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """`hidden` is (queries, keys), and true where a query may not look."""
        if len(context):
            found, weights = self.attention(query, context, context, attn_mask=hidden)
        else:
            found, weights = torch.zeros_like(query), query.new_zeros(len(query), 0)
        return found if self.norm is None else self.norm(query + found), weights


class ContextGrounding(nn.Module):
    """Section 2.2. The letters are the paper's, and I and A have a row for each candidate."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.to_answers, self.to_question = Attn(architecture), Attn(architecture)
        self.to_script, self.to_video = Attn(architecture), Attn(architecture)
        self.fuse = mlp(4 * architecture.width, architecture.width, architecture.width)

    def forward(
        self,
        v: Tensor,
        s: Tensor,
        q: Tensor,
        a: Tensor,
        i: Tensor,
        other_step: Tensor,
        other_question: Tensor,
    ) -> Tensor:
        answered, _ = self.to_answers(i, a, other_step)
        asked, _ = self.to_question(answered, q, other_question)
        f_t, w = self.to_script(asked, s)  # Eq. 1
        f_v = w @ self.to_video(s, v)[0]  # Eq. 2, with W as (candidates, sentences)
        return self.fuse(torch.cat([f_v, f_t, i, a], dim=-1))  # Eq. 3


class MlpCell(nn.Module):
    """The step network without gates."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = mlp(2 * width, width, width)

    def forward(self, grounded: Tensor, state: Tensor) -> Tensor:
        return self.mlp(torch.cat([grounded, state], dim=-1))


class StepNetwork(nn.Module):
    """Each candidate makes a state from the step before. One candidate's state goes on to the next step."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width = architecture.width
        self.cell = nn.GRUCell(width, width) if architecture.step_network == "gru" else MlpCell(width)
        self.score = mlp(width, width, 1)

    def forward(self, grounded: Tensor, inputs: Inputs, teach: bool) -> Tensor:
        shape = len(inputs.correct), max(map(max, inputs.sizes))
        scores = grounded.new_full(shape, -torch.inf, dtype=torch.float32)
        state = grounded.new_zeros(len(inputs.sizes), grounded.shape[1], dtype=torch.float32)
        for steps, candidates in inputs.turns:
            step, slot = inputs.candidate_step[candidates], inputs.candidate_slot[candidates]
            states = self.cell(grounded[candidates], state[inputs.step_question[step]]).float()
            scores = scores.index_put((step, slot), self.score(states)[:, 0].float())
            chosen = inputs.correct[steps] if teach else scores[steps].argmax(1)
            first = torch.searchsorted(step, steps)  # where each step's candidates begin
            state = state.index_put((inputs.step_question[steps],), states[first + chosen])
        return scores


class GroundingNetwork(nn.Module):
    def __init__(self, architecture: Architecture, frame: int, text: int, control: int) -> None:
        """The three numbers are the widths of the frozen features."""
        super().__init__()
        self.architecture = architecture
        self.video, self.buttons = Projection(frame, architecture), Projection(control, architecture)
        self.script, self.question, self.answers = (Projection(text, architecture) for _ in range(3))
        self.grounding, self.steps = ContextGrounding(architecture), StepNetwork(architecture)

    def fit_scales(self, training: Sequence[Inputs]) -> None:
        self.video.fit([inputs.frames for inputs in training])
        self.buttons.fit([inputs.controls for inputs in training])
        self.script.fit([inputs.script for inputs in training])
        self.question.fit([inputs.tokens for inputs in training])
        self.answers.fit([inputs.texts for inputs in training])

    def forward(self, batch: Sequence[Inputs], teach: bool = False) -> list[Tensor]:
        """For each appliance, (steps, slots) logits, which are -inf where a step has no candidate.

        The best candidate's state is carried on. With `teach` it is the right one's, as in training.
        """
        return [self.steps(self._ground(inputs), inputs, teach) for inputs in batch]

    def _ground(self, inputs: Inputs) -> Tensor:
        frames, tokens, asks = inputs.frames, inputs.tokens, inputs.token_question
        if self.training and torch.rand(()) < self.architecture.dropout:
            frames = frames[:0]
        if self.architecture.literal:
            asks = torch.arange(len(inputs.sizes), device=asks.device)
            own = (asks[:, None] == inputs.token_question).float()
            tokens = own @ tokens.float() / own.sum(1, keepdim=True)
        step = inputs.candidate_step
        return self.grounding(
            v=self.video(frames),
            s=self.script(inputs.script),
            q=self.question(tokens),
            a=self.answers(inputs.texts)[inputs.candidate_text],
            i=inputs.candidate_controls @ self.buttons(inputs.controls),
            other_step=step[:, None] != step,
            other_question=inputs.step_question[step, None] != asks,
        )
