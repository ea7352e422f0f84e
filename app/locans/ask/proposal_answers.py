"""The paper's Figure 3: the answer from each proposal alone, and the pseudo label that follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from locans.ask.result import Answer, Level, Result
from locans.progress import Progress, silent
from locans.spans import Proposal, Span

if TYPE_CHECKING:
    from locans.ask.pipeline import Pipeline
    from locans.ask.video import Video


@dataclass(frozen=True)
class ProposalAnswers:
    result: Result
    level: Level
    answers: Mapping[Span, Answer]  # may still lack some proposals, and may hold other spans too

    @classmethod
    def ask(
        cls, pipeline: "Pipeline", video: "Video", result: Result, zoom: int = 0, progress: Progress = silent
    ) -> "ProposalAnswers":
        """Answer the result's question from each proposal of a zoom level. Level 0 is the whole video."""
        level, query, answers = result.location.levels[zoom], result.query, dict[Span, Answer]()
        spans = [proposal.span for proposal in level.proposals]
        progress("Answering from every proposal", 0.0)
        each = pipeline.answers_from(video, spans, query.question, query.options)
        for span, answer in zip(spans, each, strict=True):
            answers[span] = answer
            progress("Answering from every proposal", len(answers) / len(spans))
        return cls(result, level, answers)

    @property
    def complete(self) -> bool:
        return all(proposal.span in self.answers for proposal in self.level.proposals)

    @property
    def option(self) -> int | None:
        """The right option if it is known, or else the chosen one. None if no option is either."""
        options, right = self.result.query.options, self.result.right_option
        return options.index(self.result.answer) if right is None and self.result.answer in options else right

    @property
    def probabilities(self) -> dict[Proposal, float]:
        """Of that option, from each proposal whose answer has probabilities."""
        if (option := self.option) is None:
            return {}
        answered = {p: self.answers[p.span] for p in self.level.proposals if p.span in self.answers}
        return {p: answer.probabilities[option] for p, answer in answered.items() if answer.probabilities}

    @property
    def pseudo_label(self) -> Proposal | None:
        """The proposal from which the option is likeliest. The paper trains its locator to pick it."""
        probabilities = self.probabilities
        return max(probabilities, key=probabilities.__getitem__, default=None) if self.complete else None
