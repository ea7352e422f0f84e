"""`locans evaluate`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Argument, Option

from locans.cli import options as shared
from locans.cli import terminal
from locans.settings import Settings

if TYPE_CHECKING:
    from locans.evaluation.report import Report

LAYOUTS = (
    "NExT-QA, NExT-GQA, NExT-OE, ActivityNet-QA, AGQA, ActivityNet Captions, Charades-STA, QVHighlights "
    "or AssistQ"
)
MOST_REASONS = 3  # that are printed, of those why questions were left out
FEW_VIDEOS = 10  # with fewer, the intervals themselves are rough


@shared.with_settings
def evaluate(
    folder: Annotated[Path, Argument(help=f"A folder of {LAYOUTS}, or a table as `locans batch` reads it.")],
    split: Annotated[
        str | None, Option(help="Such as val, test or train. By default, the first that is there.")
    ] = None,
    out: Annotated[Path | None, Option(help="Where predictions are saved. By default, under runs/.")] = None,
    limit: Annotated[int | None, Option(help="Only the first so many questions.", min=1)] = None,
    transcribe: Annotated[bool, Option(help="Without subtitles, listen to the speech.")] = True,
    as_json: shared.AsJson = False,
    checkpoint: shared.Checkpoint = None,
    *,
    settings: Settings,
) -> None:
    """Measure accuracy and grounding on a data set. Run it again to resume."""
    from locans.datasets.assistq import is_assistq

    folder, engine = folder.expanduser(), Path(checkpoint).name if checkpoint else "pretrained"
    if not checkpoint and settings.answerer_name != Settings.answerer:
        engine = re.sub(r"[^\w.]+", "-", Path(settings.answerer).name)
    out = (out or Path("runs", "-".join(filter(None, [folder.resolve().name, split, engine])))).expanduser()
    if folder.is_dir() and is_assistq(folder):
        from locans.cli.evaluate_assistq import print_evaluation
        from locans.evaluation.assistq.run import evaluate_assistq

        with terminal.progress_bar() as progress:
            evaluation = evaluate_assistq(folder, out, split, checkpoint, settings, limit, progress)
        if evaluation:
            print_evaluation(evaluation, as_json)
        return

    from locans.evaluation.report import evaluate_dataset
    from locans.evaluation.run import PipelineChoice

    with terminal.progress_bar() as progress:
        choice = PipelineChoice(checkpoint, settings, transcribe)
        report = evaluate_dataset(folder, out, split, choice, limit, progress)
    if report is None:
        return
    if as_json:
        terminal.print_json(report.to_dict())
    else:
        _print_tables(report)
    for note in [*_notes(report), f"Predictions are in {out}"]:
        terminal.print_note(note)


def metric_title(metric: str) -> str:
    return f"R@1 {metric}" if metric.startswith("IoU@") else metric


def about_intervals(videos: int) -> str:
    rough = ", which are few, so read them as rough" if videos < FEW_VIDEOS else ""
    if videos == 1:
        return "All the questions are about one video, so the intervals cannot say how other videos would do."
    return f"The 95% intervals resample the {videos:,} videos{rough}."


def _notes(report: "Report") -> list[str]:
    notes = [about_intervals(report.videos)] if report.accuracy or report.grounding else []
    if report.skipped:
        reasons = " ".join(list(dict.fromkeys(report.skipped.values()))[:MOST_REASONS])
        notes.append(f"Questions that were left out: {len(report.skipped):,}. {reasons}")
    return notes + report.notes


def _print_tables(report: "Report") -> None:
    if report.accuracy:
        caption = "An open answer is right if it holds the right answer's words." if report.word_f1 else None
        columns = ["Question type", "n", "Accuracy", *["Word F1"] * bool(report.word_f1)]
        table = Table(*columns, title="Answers, in percent (95% interval)", caption=caption)
        for name, estimate in report.accuracy.items():
            overlap = [str(report.word_f1.get(name, ""))] if report.word_f1 else []
            table.add_row(name, str(estimate.n), str(estimate), *overlap)
        terminal.out.print(table)
    if report.grounding:
        predicted = report.grounding["predicted"]
        title = f"Grounding on n = {predicted['mIoU'].n}, in percent (95% interval)"
        caption = "The three baselines never look at the video."
        caption += " Their Acc@GQA counts the model's answers." if "Acc@GQA" in predicted else ""
        table = Table("", *report.grounding, title=title, caption=caption)
        for metric in predicted:
            table.add_row(
                metric_title(metric), *(str(column[metric]) for column in report.grounding.values())
            )
        terminal.out.print(table)
