"""A pipeline without models, for testing what runs one. It finds where the picture is red."""

import json

from typer.testing import CliRunner

from locans import InputError, Pipeline
from locans.ask.query import Query
from locans.ask.result import Answer, Level, Location, Quote, Result
from locans.ask.video import Video
from locans.cli import app
from locans.media.cache import Cache
from locans.spans import Span, proposals
from scenes import BLUE, RED, scene_frame, write_video


class RedFinder:
    """It answers with the first option, or with the last if it was loaded with `--frames`."""

    def __init__(self):
        self.asked, self.loads, self.settings = [], 0, None

    def install(self, monkeypatch):
        def load(checkpoint=None, settings=None, lazy=False):
            self.loads, self.settings = self.loads + 1, settings
            return self

        monkeypatch.setattr(Pipeline, "load", load)
        return self

    def open(self, file, transcribe=True):
        return Video(file, Cache())

    def locate(self, video, text, options=(), answer=""):
        self.asked.append(text)
        whole, times = video.file.whole, [second + 0.5 for second in range(int(video.duration))]
        red = [t for t, frame in zip(times, video.file.frames(times), strict=True) if frame[-1, -1, 0] > 128]
        span = Span(red[0] - 0.5, red[-1] + 0.5) if red and not self.settings.frames else whole
        level = Level(whole, tuple(proposals(whole, (1,))), (1.0,), (), ())
        chances = tuple(float(option == answer) for option in options)
        location = Location((level,), span, bool(red), (span,) * bool(red), len(red) / len(times))
        quotes = (Quote("screen", "STOP\nnow", span),) * ("sign" in text)
        reply = Answer(answer, span, (), chances, evidence=quotes, confidence=0.5, sure=bool(options))
        return Result(Query.of(text, options), video.duration, "pretrained", location, reply)

    def ask(self, video, question, options=()):
        if "refuse" in question:
            raise InputError("That cannot be asked.")
        chosen = options[-1 if self.settings.frames else 0] if options else "It is red."
        return self.locate(video, question, options, chosen)


def write_red(path, start, end, seconds=10):
    """A small blue video that is red from `start` to `end`."""

    def draw(time):
        frame = scene_frame(0, (32, 32))
        frame[:] = RED if start <= time < end else BLUE
        return frame

    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, draw, seconds=seconds, fps=2)


def locans(*arguments):
    """What the command printed, with its errors raised."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.output
