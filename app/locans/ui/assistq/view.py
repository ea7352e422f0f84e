"""An AssistQ question as HTML. The template escapes everything, so a data set's text stays text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from locans.datasets.assistq import ChoiceStep, Sample, control_key, named_controls
from locans.media.buttons import Button
from locans.media.files import write_atomically
from locans.media.script import Line
from locans.ui.serving import uploads

PHOTO_SIDE = 1280  # pixels

_template = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
).get_template("assistq.html")


@dataclass(frozen=True)
class Picture:
    url: str
    size: tuple[int, int]
    buttons: dict[str, Button]  # by key


def publish_photos(sample: Sample) -> dict[str, Picture]:
    """The steps' photos, upright and where the page may serve them."""
    pictures = {}
    for image in sample.images:
        photo, buttons = sample.panel(image)
        write_atomically(
            path := uploads.uploads_folder() / photo.digest / "panel.jpg", photo.jpeg(PHOTO_SIDE)
        )
        pictures[image] = Picture(uploads.url(path), photo.size, {control_key(b.name): b for b in buttons})
    return pictures


def question(
    sample: Sample, photos: dict[str, Picture], engine: str, scores: list[list[float]] | None
) -> str:
    """The sample's first question. Without `scores`, its candidates in the data set's order."""
    asked = sample.questions[0]
    steps = [
        _step(step, photos[step.image], scores[n] if scores else None) for n, step in enumerate(asked.steps)
    ]
    return _template.render(question=asked.text, steps=steps, engine=engine, scored=scores is not None)


def recording(url: str, script: Sequence[Line]) -> str:
    return _template.render(video=url, script=script)


def fault(message: str) -> str:
    return _template.render(fault=message)


def _step(step: ChoiceStep, picture: Picture, scores: list[float] | None) -> dict[str, Any]:
    order = sorted(range(len(step.candidates)), key=lambda slot: -scores[slot] if scores else 0)
    rows = [
        {
            "text": step.candidates[slot],
            "controls": named_controls(step.candidates[slot]),
            "score": scores[slot] if scores else None,
            "rank": scores and 1 + sum(score > scores[slot] for score in scores),
            "tied": scores and scores.count(scores[slot]) > 1,
            "right": slot == step.correct,
        }
        for slot in order
    ]
    right = next((row for row in rows if row["right"]), None)
    hit = bool(right and right["rank"] == 1 and not right["tied"])
    return {"picture": picture, "rows": rows, "right": right, "hit": hit}
