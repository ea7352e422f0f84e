"""Subtitles and transcripts as sentences with times."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from locans.guide import words
from locans.guide.reading.sentence import Sentence, split_sentences
from locans.media.script import Line
from locans.spans import Span

LONG_PAUSE = 6.0  # seconds of silence after which a narrator has moved on


def spoken(lines: Sequence[Line]) -> Iterator[Sentence]:
    """Cues break anywhere, so they are joined and cut again. Within a cue, time runs with the letters."""
    cues = [(line.text.strip(), line.span) for line in lines if line.span and line.text.strip()]
    punctuated = 5 * sum(bool(re.search(r"[.!?](?:\s|$)", text)) for text, _ in cues) >= len(cues)
    runs: list[list[tuple[str, Span]]] = []
    for text, span in cues:
        before, earlier = runs[-1][-1] if runs else (".", span)
        last = ["", *words.split(before)][-1]
        dangling = last in words.PRESSING or last in ("the", "a", "to", "and", "then", "of", "for", "your")
        runs_on = dangling or before[-1] == "," or (punctuated and not text[0].isupper())
        runs_on |= words.stem(["", *words.split(text)[:1]][-1]) in words.stemset(words.CONTROL_NOUNS)
        if before[-1] in ".!?" or not runs_on or span.start - earlier.end > LONG_PAUSE:
            runs.append([])
        runs[-1].append((text, span))
    block, end = 0, 0.0
    for run in runs:
        block += run[0][1].start - end > LONG_PAUSE
        end = run[-1][1].end
        joined = " ".join(text for text, _ in run)
        offsets = [0]
        for text, _ in run:
            offsets.append(offsets[-1] + len(text) + 1)
        for first, after in split_sentences(joined):
            times = []
            for position in (first, after):
                cue = bisect_right(offsets, position) - 1
                times.append(
                    run[cue][1].start + run[cue][1].length * (position - offsets[cue]) / len(run[cue][0])
                )
            yield Sentence(joined[first:after].strip(), block=block, span=Span(min(times), max(times)))
