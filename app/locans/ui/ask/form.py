"""The Ask tab's text boxes."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from locans.ask.result import Result
from locans.spans import Span


@dataclass(frozen=True)
class Form:
    question: str = ""
    options: str = ""
    boundary: str = ""
    right_answer: str = ""

    @classmethod
    def of(cls, result: Result) -> "Form":
        options = "\n".join(result.query.options)
        return cls(result.query.question, options, typed(result.boundaries), result.right_answer)

    def without(self, other: "Form") -> "Form":
        """Empty the boxes that still read as they do in `other`."""
        return Form(
            *("" if own == theirs else own for own, theirs in zip(astuple(self), astuple(other), strict=True))
        )


def typed(boundaries: Sequence[Span]) -> str:
    """Spans as someone would type them."""
    return "; ".join("-".join(f"{time:.2f}".rstrip("0").rstrip(".") for time in span) for span in boundaries)
