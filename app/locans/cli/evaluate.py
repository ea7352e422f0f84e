"""`locans evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Argument, Option

from locans.cli import options as shared
from locans.cli import terminal
from locans.settings import Settings

if TYPE_CHECKING:
    from locans.evaluation.run import Report


def evaluate(
    folder: Annotated[Path, Argument(help="A data set in the layout of NExT-QA, NExT-GQA or AssistQ.")],
    split: Annotated[
        str | None, Option(help="val, test or train. By default, the first that is there.")
    ] = None,
    out: Annotated[Path | None, Option(help="Where predictions are saved. By default, under runs/.")] = None,
    limit: Annotated[int | None, Option(help="Only the first so many questions.", min=1)] = None,
    as_json: shared.AsJson = False,
    checkpoint: shared.Checkpoint = None,
    locator: shared.Locator = Settings.locator,
    answerer: shared.Answerer = Settings.answerer,
    device: shared.Device = None,
    precision: shared.Precision = None,
    frames: shared.Frames = None,
) -> None:
    """Measure accuracy and grounding on a data set. Run it again to resume."""
    from locans.cli import evaluate_assistq
    from locans.datasets.assistq import is_assistq
    from locans.datasets.nextqa import read_nextqa

    engine = Path(checkpoint).name if checkpoint else "pretrained"
    out = out or Path("runs", "-".join(filter(None, [folder.resolve().name, split, engine])))
    if is_assistq(folder):
        evaluate_assistq.run(folder, split, checkpoint, out, limit, as_json)
        return
    records = read_nextqa(folder, split)[:limit]
    settings = Settings(locator, answerer, device=device, precision=precision, frames=frames)

    from locans.ask.pipeline import Pipeline
    from locans.evaluation import predictions
    from locans.evaluation import run as evaluation
    from locans.models import hub
    from locans.models.checkpoint import Checkpoint

    weights = hub.fingerprint(Checkpoint.find(checkpoint, "locans").folder) if checkpoint else None
    predictions.begin(out, {"checkpoint": weights, **asdict(settings)})
    with terminal.progress_bar() as progress:
        report = evaluation.evaluate(lambda: Pipeline.load(checkpoint, settings), records, out, progress)
    if report is None:
        return
    if as_json:
        terminal.print_json(report.to_dict())
    else:
        _print_tables(report)
    if report.skipped:
        reasons = list(dict.fromkeys(report.skipped.values()))
        terminal.err.print(f"{len(report.skipped)} questions were left out. {' '.join(reasons[:3])}")
    terminal.err.print(f"Predictions are in {out}", soft_wrap=True)


def _print_tables(report: "Report") -> None:
    table = Table("Question type", "n", "Accuracy", title="Answers, in percent (95% interval)")
    for name, estimate in report.accuracy.items():
        table.add_row(name, str(estimate.n), str(estimate))
    terminal.out.print(table)
    if report.grounding:
        predicted = report.grounding["predicted"]
        title = f"Grounding on n = {predicted['mIoU'].n}, in percent (95% interval)"
        table = Table("", *report.grounding, title=title, caption="The floors keep the model's answers.")
        for metric in predicted:
            table.add_row(metric, *(str(column[metric]) for column in report.grounding.values()))
        terminal.out.print(table)
