"""`locans ask`."""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from locans import spans
from locans.ask.query import Query
from locans.ask.result import SPEECH, Result
from locans.cli import options as shared
from locans.cli.terminal import loading, out, print_json, progress_bar
from locans.errors import LocansError
from locans.figures import figure_format
from locans.settings import Settings
from locans.text.language import is_english


@shared.with_settings
def ask(
    video: Annotated[Path, Argument(help="A video file.")],
    question: Annotated[str, Argument(help="What you want to know.")],
    option: Annotated[list[str] | None, Option(help="A possible answer. Give two or more, or none.")] = None,
    boundary: Annotated[list[str] | None, Option(help="Where a person finds the answer, as 12-16.")] = None,
    right_answer: Annotated[str, Option(help="Marks the result as a success or a failure.")] = "",
    transcribe: Annotated[bool, Option(help="Without subtitles, listen to the speech.")] = True,
    subtitles: Annotated[Path | None, Option(help="A subtitle file. One beside the video is found.")] = None,
    figure: Annotated[Path | None, Option(help="Draw the result to a .png, .svg or .pdf file.")] = None,
    as_json: shared.AsJson = False,
    checkpoint: shared.Checkpoint = None,
    *,
    settings: Settings,
) -> None:
    """Answer a question about a video, and say where in it the answer came from."""
    from locans.ask.pipeline import Pipeline
    from locans.media.outputs import check_output
    from locans.media.speech.subtitles import read_subtitles
    from locans.media.video import VideoFile

    # Everything that can be refused is checked before the models load.
    query = Query.of(question, option)
    file = VideoFile.open(video)
    boundaries = [spans.checked(span, file.duration) for span in spans.parse_spans(";".join(boundary or []))]
    if figure:
        figure_format(figure)
        check_output(figure, [video])
    if subtitles:
        read_subtitles(subtitles)

    with progress_bar() as progress:
        progress("Loading the models", 0.0)
        Thread(target=is_english, args=(query.question,)).start()  # its model unpacks during the imports
        with loading():
            pipeline = Pipeline.load(checkpoint, settings, lazy=True)
        opened = pipeline.open(file, transcribe=transcribe, subtitles=subtitles, progress=progress)
        result, failure = _last(pipeline.stream(opened, query.question, query.options, progress=progress))
    result = result.against(boundaries, "" if failure else right_answer)
    if as_json:
        print_json(result.to_dict() | ({"error": str(failure)} if failure else {}))
    else:
        out.print(_place(result) if failure else _describe(result), soft_wrap=True)
    if failure:
        raise failure
    if figure:
        from locans.figures.cases import save_cases

        save_cases([(opened, result)], figure)


def _last(results: Iterator[Result]) -> tuple[Result, LocansError | None]:
    """The finished result. If the answerer fails, the located span without an answer, and the reason."""
    located = next(results)
    try:
        return deque(chain([located], results), maxlen=1)[0], None
    except LocansError as failure:
        return located, failure


def _place(result: Result) -> str:
    place = f"{result.span}, in proposal {result.location.levels[0].winner.label} ({result.engine} engine)"
    return f"From {place}" if result.found else f"Closest: {place}"


def _describe(result: Result) -> str:
    """The evidence comes before an answer that is only a guess."""
    quotes = [
        f"{'Said' if quote.source == SPEECH else 'On screen'} at {quote.span}: “{quote.one_line}”"
        for quote in result.evidence
    ]
    place = _place(result)
    chance = "" if result.confidence is None else f" ({result.confidence:.0%} likely)"
    if result.guess:
        lines = [*quotes, place, "", f"Best guess{chance}: {result.answer}"]
    else:
        lines = [result.answer, "", *quotes, place]
    if not result.found and result.kind in ("open", "choice"):
        lines.insert(0, "Nothing in the video matches the question.")
    if len(result.matches) > 1:
        lines.append(f"All matches: {', '.join(map(str, result.matches))}")
    if result.boundaries:
        lines.append(f"IoU {result.iou:.2f}, IoP {result.iop:.2f}")
    if result.correct is not None:
        lines.append("Success" if result.correct else f"Failure: the right answer is {result.right_answer}")
    lines += [
        f"{p:5.0%}  {text}" for text, p in zip(result.query.options, result.reply.probabilities, strict=False)
    ]
    return "\n".join([*lines, *result.notes])
