"""`locans train locans`"""

import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from locans.ask.network.design import Answers, Scorer, Variant
from locans.cli import terminal
from locans.cli.options import AsJson
from locans.errors import InputError
from locans.spans import Scales

if TYPE_CHECKING:
    from locans.training.locans.card import Scores


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


PRESETS = "nextqa, activitynet-qa, agqa, msrvtt, activitynet-captions, charades-sta or qvhighlights"
DATA, NETWORK, TRAINING = (
    "Data",
    "Network (the preset gives defaults)",
    "Training (the preset gives defaults)",
)


def locans(
    data: Annotated[Path, typer.Argument(help="A data set's folder, in the layout of one of the presets.")],
    out: Annotated[Path, typer.Option(help="The run's folder, which is also the checkpoint.")],
    preset: Annotated[str | None, _option(DATA, f"{PRESETS}. Default: as the folder looks.")] = None,
    features: Annotated[
        Path | None,
        _option(
            DATA, "From `locans features`, or h5 or .npy files. Default: SigLIP2 on the folder's videos."
        ),
    ] = None,
    text: Annotated[str | None, _option(DATA, "A BERT or SigLIP2 model, or a GloVe file.")] = None,
    train_split: Annotated[str, _option(DATA, "The split to train on. Default: train.")] = "train",
    val_split: Annotated[str, _option(DATA, "The split that picks the best epoch. Default: val.")] = "val",
    test_split: Annotated[
        str, _option(DATA, "The split to report on, if it is there. Default: test.")
    ] = "test",
    questions: Annotated[int | None, _option(DATA, "Questions on each video at most. 0 keeps all.")] = None,
    join: Annotated[int | None, _option(DATA, "Clips to join into each long video.")] = None,
    vocabulary: Annotated[int | None, _option(DATA, "How many of the commonest answers to keep.")] = None,
    variant: Annotated[Variant | None, _option(NETWORK, "The full model, or one of Table IV's.")] = None,
    scorer: Annotated[Scorer | None, _option(NETWORK, "How proposals are scored.")] = None,
    answers: Annotated[Answers | None, _option(NETWORK, "How answers are scored.")] = None,
    scales: Annotated[str | None, _option(NETWORK, "The proposal set, such as 1,2,3 or 1/7,1/8.")] = None,
    clips: Annotated[int | None, _option(NETWORK, "Clips that each video is cut into.")] = None,
    width: Annotated[int | None, _option(NETWORK, "d_model.")] = None,
    heads: Annotated[int | None, _option(NETWORK, "Attention heads.")] = None,
    self_layers: Annotated[int | None, _option(NETWORK, "Self-attention layers.")] = None,
    cross_layers: Annotated[int | None, _option(NETWORK, "Cross-attention layers.")] = None,
    dropout: Annotated[float | None, _option(NETWORK, "The dropout rate.")] = None,
    labels: Annotated[
        Literal["pseudo", "boundaries"] | None,
        _option(TRAINING, "What the locator learns from: the paper's pseudo labels, or human boundaries."),
    ] = None,
    strategy: Annotated[
        Literal["alternating", "bundled"] | None, _option(TRAINING, "Algorithm 1, or Eq. 10.")
    ] = None,
    weight: Annotated[float | None, _option(TRAINING, "Eq. 10's lambda, for --strategy bundled.")] = None,
    label_prior: Annotated[
        float | None, _option(TRAINING, "With --scorer similarity: its weight in the pseudo labels.")
    ] = None,
    locator_owns_cross: Annotated[
        bool | None,
        _option(TRAINING, "Which phase trains cross-attention.", "--cross-in-locator/--cross-in-predictor"),
    ] = None,
    epochs: Annotated[int | None, _option(TRAINING, "Raise it to make a finished run go on.")] = None,
    batch_size: Annotated[int | None, _option(TRAINING, "Over all processes together.")] = None,
    learning_rate: Annotated[float | None, _option(TRAINING, "Adam's.")] = None,
    seed: Annotated[int | None, _option(TRAINING, "For the weights, the order and dropout.")] = None,
    mixed_precision: Annotated[
        Literal["no", "bf16", "fp16"] | None, _option(TRAINING, "Default: half precision on CUDA.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train LocAns from answers, boundaries or both. Run the same command again to go on after a stop."""
    from locans.training.locans.run import train_locans

    changes = dict(  # noqa: C408
        text=text, questions=questions, join=join, vocabulary=vocabulary, variant=variant, scorer=scorer,
        answers=answers, scales=None if scales is None else parse_scales(scales), clips=clips, width=width,
        heads=heads, self_layers=self_layers, cross_layers=cross_layers, dropout=dropout, strategy=strategy,
        weight=weight, locator_owns_cross=locator_owns_cross, epochs=epochs, batch_size=batch_size,
        learning_rate=learning_rate, seed=seed, label_prior=label_prior, labels=labels,
    )  # fmt: skip
    with terminal.progress_bar() as progress:
        trained = train_locans(
            data,
            out := out.expanduser(),
            preset,
            changes,
            features=features,
            splits=(train_split, val_split, test_split),
            mixed_precision=mixed_precision,
            command=shlex.join(["locans", *sys.argv[1:]]),
            progress=progress,
            note=terminal.print_note,
        )
    if trained:
        run, scores = trained
        _print(out, run.best.epoch, scores, as_json)


def parse_scales(text: str) -> Scales:
    """`1,2,3`, or as the paper writes it: `{1/3, 1/2, 1}`."""
    parts = [re.fullmatch(r"(?:1/)?([0-9]{1,3})", part) for part in re.findall(r"[^\s,;{}]+", text)]
    if not parts or not all(parts):
        raise InputError(f"Cannot read the scales {text!r}: write them like 1,2,3 or 1,1/2,1/3.")
    return tuple(sorted(int(part[1]) for part in parts if part))


def _print(out: Path, epoch: int, scores: "Scores", as_json: bool) -> None:
    from rich.table import Column, Table

    from locans.training.locans.card import score_rows

    if as_json:
        results = {name: {"before": before, "after": after} for name, (before, after) in scores.items()}
        terminal.print_json({"checkpoint": str(out), "best_epoch": epoch, "results": results})
        return
    table = Table("Per cent", *(Column(name, justify="right") for name in ("Before", "After")), box=None)
    for row in score_rows(scores):
        table.add_row(*row)
    terminal.out.print(table)
    terminal.out.print(f"Epoch {epoch} was best. Its checkpoint and the curves are in {out}.", soft_wrap=True)
