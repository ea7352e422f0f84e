"""Subtitles and transcripts as sections of sentences with times."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from locans.guide.reading.aims import LONG_PAUSE, by_aim
from locans.guide.reading.sections import Section
from locans.guide.reading.sentences import Sentence, kind_of, sentence_ranges
from locans.guide.words import CONTROL_NOUNS, PRESSING
from locans.media.script import Line
from locans.spans import Span
from locans.text.stems import words

_DANGLING = PRESSING | {"the", "a", "to", "and", "then", "of", "for", "your"}


def read_narration(lines: Sequence[Line]) -> list[Section]:
    """What is said about one task is its steps, in order."""
    return [
        Section((), tuple(replace(sentence, item=True, number=n) for n, sentence in enumerate(task, 1)))
        for task in by_aim(spoken(lines))
    ]


def spoken(lines: Sequence[Line]) -> Iterator[Sentence]:
    """Cues break anywhere, so they are joined and cut again. Within a cue, time runs with the letters."""
    for cues in _unbroken([line for line in lines if line.text.strip()]):
        joined = " ".join(cue.text for cue in cues)
        offsets = [0, *accumulate(len(cue.text) + 1 for cue in cues)]
        for first, after in sentence_ranges(joined):
            times = []
            for position in (first, after):
                n = bisect_right(offsets, position) - 1
                if span := cues[n].span:
                    times.append(span.start + span.length * (position - offsets[n]) / len(cues[n].text))
            text = joined[first:after].strip()
            yield Sentence(text, kind_of(text), span=Span(min(times), max(times)) if times else None)


def _unbroken(cues: Sequence[Line]) -> list[list[Line]]:
    """Runs of cues through which a sentence may go on."""
    punctuated = 5 * sum(bool(re.search(r"[.!?](?:\s|$)", cue.text)) for cue in cues) >= len(cues)
    runs: list[list[Line]] = []
    for cue in (Line(cue.text.strip(), cue.span) for cue in cues):
        before = runs[-1][-1] if runs else Line(".")
        runs_on = ["", *words(before.text)][-1] in _DANGLING or [*words(cue.text), ""][0] in CONTROL_NOUNS
        runs_on |= before.text[-1] == "," or (punctuated and not cue.text[0].isupper())
        paused = not (before.span and cue.span) or cue.span.start - before.span.end > LONG_PAUSE
        if before.text[-1] in ".!?" or paused or not runs_on:
            runs.append([])
        runs[-1].append(cue)
    return runs
