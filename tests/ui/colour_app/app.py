"""The app with an engine that needs no models. It finds red in the picture.

It writes a question that says "slowly" word by word until the file $GATE exists. The answerer `remote` gives
no probabilities and no confidence, and `broken` fails after the span is found.
"""

import os
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "app"))

from locans import LocansError, Pipeline, Settings
from locans.ask.result import Answer, Level, Location, Quote
from locans.spans import PAPER_SCALES, Span, merged, proposals


class ColourEngine:
    name, listens = "pretrained", False

    def __init__(self, answerer):
        self.answerer, self.model_names = answerer, {"answerer": answerer}

    def prepare(self, video, progress):
        pass

    anticipate = prepare

    def ask(self, video, query, scales, after, progress):
        whole, red = video.file.whole, self._red(video)
        offered = proposals(whole, scales or PAPER_SCALES)
        weights = [0.01 + sum(p.span.overlap(match) for match in red) / p.span.length for p in offered]
        level = Level(whole, tuple(offered), tuple(weight / sum(weights) for weight in weights), (), ())
        location = Location((level,), red[0] if red else whole, bool(red), red)
        yield location, Answer("", location.span)
        if self.answerer == "broken":
            raise LocansError("The server refused the connection.")
        for words in count(1):
            if "slowly" not in query.question or Path(os.environ["GATE"]).exists():
                break
            time.sleep(0.1)
            yield location, Answer("so " * min(words, 20), location.span)
        yield location, self.answer(video, query, location.span, after)

    def answers(self, video, query, spans, after, progress):
        return (self.answer(video, query, span, after) for span in spans)

    def answer(self, video, query, span, after):
        share = sum(span.overlap(match) for match in self._red(video)) / span.length
        asked, said = query.question.lower(), video.said(span)
        answer = Answer("Red." if share > 0.5 else "Blue.", span, (span.middle,), confidence=0.9, sure=True)
        if query.options:
            weights = [0.01 + (share if "red" in option else 1 - share) for option in query.options]
            chances = tuple(weight / sum(weights) for weight in weights)
            answer = replace(answer, text=query.options[chances.index(max(chances))], probabilities=chances)
        elif asked.startswith("when"):
            answer = replace(answer, kind="find", text=str(span))
        elif asked.startswith("summarise"):
            parts = video.file.whole.split(2)
            chapters = tuple(Quote("picture", f"Half {n}", part) for n, part in enumerate(parts, 1))
            answer = replace(answer, kind="summary", text="Two halves.", chapters=chapters)
        elif "said" in asked:
            answer = replace(answer, evidence=tuple(Quote("speech", line.text, line.span) for line in said))
        if after and asked.startswith("and "):
            answer = replace(answer, follows=after.query.question, text=f"Still {answer.text.lower()}")
        if "perhaps" in asked:
            answer = replace(answer, confidence=0.3, sure=False)
        if self.answerer == "remote":
            answer = replace(answer, probabilities=(), confidence=None, sure=False)
        return answer

    def _red(self, video):
        times = [second + 0.5 for second in range(int(video.duration))]
        frames = zip(times, video.pictures(times), strict=True)
        return merged(Span(t - 0.5, t + 0.5) for t, frame in frames if frame[-1, -1, 0] > 128)


def load(checkpoint=None, settings=None, **options):
    return Pipeline(ColourEngine((settings or Settings()).answerer), settings)


if __name__ == "__main__":
    from locans.cli import site_from

    Pipeline.load = load
    site_from(sys.argv[1:]).launch()
