"""`locans ask`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from locans import spans
from locans.ask.query import Query
from locans.cli import options as shared
from locans.cli.terminal import loading, out, print_json, progress_bar
from locans.figures import figure_format
from locans.settings import Settings

if TYPE_CHECKING:
    from locans.ask.result import Result


def ask(
    video: Annotated[Path, Argument(help="A video file.")],
    question: Annotated[str, Argument(help="What you want to know.")],
    option: Annotated[list[str] | None, Option(help="A possible answer. Give two or more, or none.")] = None,
    boundary: Annotated[list[str] | None, Option(help="Where a person finds the answer, as 12-16.")] = None,
    right_answer: Annotated[str, Option(help="Marks the result as a success or a failure.")] = "",
    transcribe: Annotated[
        bool, Option("--transcribe", help="Without subtitles, listen to the speech.")
    ] = False,
    figure: Annotated[Path | None, Option(help="Draw the result to a .png, .svg or .pdf file.")] = None,
    as_json: shared.AsJson = False,
    checkpoint: shared.Checkpoint = None,
    locator: shared.Locator = Settings.locator,
    answerer: shared.Answerer = Settings.answerer,
    device: shared.Device = None,
    precision: shared.Precision = None,
    frames: shared.Frames = None,
) -> None:
    """Answer a question about a video, and say where in it the answer came from."""
    from locans.ask.pipeline import Pipeline
    from locans.media.video import VideoFile

    # Everything that can be refused is checked before the models load.
    query = Query.of(question, option)
    file = VideoFile.open(video)
    boundaries = [spans.checked(span, file.duration) for span in spans.parse_spans(";".join(boundary or []))]
    if figure:
        figure_format(figure)

    with progress_bar() as progress:
        progress("Loading the models", 0.0)
        settings = Settings(locator, answerer, device=device, precision=precision, frames=frames)
        with loading():
            pipeline = Pipeline.load(checkpoint, settings)
        opened = pipeline.open(file, transcribe=transcribe, progress=progress)
        result = pipeline.ask(opened, query.question, query.options, progress=progress)
    result = result.against(boundaries, right_answer)
    if as_json:
        print_json(result.to_dict())
    else:
        out.print(_describe(result), soft_wrap=True)
    if figure:
        from locans.figures.cases import save_cases

        save_cases([(opened, result)], figure)


def _describe(result: "Result") -> str:
    lines = [result.answer, ""]
    if not result.found:
        lines = ["Nothing in the video matches the question.", f"Best guess: {result.answer}", ""]
    winner = result.location.levels[0].winner
    lines.append(f"From {result.span}, in proposal {winner.label} ({result.engine} engine)")
    if result.location.runners_up:
        lines.append(f"Also at {', '.join(map(str, result.location.runners_up))}")
    if result.boundaries:
        lines.append(f"IoU {result.iou:.2f}, IoP {result.iop:.2f}")
    if result.correct is not None:
        lines.append("Success" if result.correct else f"Failure: the right answer is {result.right_answer}")
    lines += [
        f"{p:5.0%}  {text}" for text, p in zip(result.query.options, result.reply.probabilities, strict=True)
    ]
    return "\n".join([*lines, *result.notes])
