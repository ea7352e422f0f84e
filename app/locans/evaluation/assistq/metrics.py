"""AssistQ's metrics, which are means over steps: the AQTC paper's Tables 1 and 2."""

from collections.abc import Sequence
from statistics import fmean

from locans.datasets.assistq import Sample

METRICS = ("R@1", "R@3", "mean rank", "MRR", "challenge MRR")
ALL, BUTTON_ONLY = "all", "only the button differs"
BY_BUTTONS = ("up to 10 buttons", "11 to 20 buttons", "over 20 buttons")

Scores = list[list[list[float]]]
"""For one appliance: a score for each candidate of each step of each question."""

Report = dict[str, dict[str, float]]
"""For each group of steps: "steps", each metric, and "chance R@1"."""


def step_metrics(scores: Sequence[float], correct: int) -> dict[str, float]:
    """Means over every order of the candidates that tie with the right one, so equal scores earn chance.

    "MRR" is 1 / rank. The challenge calls candidates / rank by that name.
    """
    better = sum(score > scores[correct] for score in scores)
    ranks = range(better + 1, len(scores) - sum(score < scores[correct] for score in scores) + 1)
    at_rank = [(rank <= 1, rank <= 3, rank, 1 / rank, len(scores) / rank) for rank in ranks]
    return dict(zip(METRICS, map(fmean, zip(*at_rank, strict=True)), strict=True))


def report(samples: Sequence[Sample], scores: Sequence[Scores]) -> Report:
    """Groups without a step are left out, and so are steps without a right answer."""
    groups: dict[str, list[dict[str, float]]] = {name: [] for name in (ALL, *BY_BUTTONS, BUTTON_ONLY)}
    for sample, by_question in zip(samples, scores, strict=True):
        size = BY_BUTTONS[(sample.button_count > 10) + (sample.button_count > 20)]
        for question, by_step in zip(sample.questions, by_question, strict=True):
            for step, values in zip(question.steps, by_step, strict=True):
                if step.correct is not None:
                    row = step_metrics(values, step.correct) | {"chance R@1": 1 / len(values)}
                    for name in [ALL, size, *[BUTTON_ONLY] * step.button_only]:
                        groups[name].append(row)
    return {
        name: {"steps": len(rows)} | {metric: fmean(row[metric] for row in rows) for metric in rows[0]}
        for name, rows in groups.items()
        if rows
    }


def table(results: Report) -> list[list[str]]:
    """A row of headings, then one for each group."""
    columns = {"steps": "d", "R@1": ".1%", "chance R@1": ".1%", "R@3": ".1%"} | dict.fromkeys(
        METRICS[2:], ".2f"
    )
    rows = [[name, *(format(row[c], style) for c, style in columns.items())] for name, row in results.items()]
    return [["", *columns], *rows]


def markdown(results: Report) -> str:
    headings, *rows = table(results)
    rule = ["---", *["---:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])
