"""`locans train aqtc`"""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from locans.cli import terminal
from locans.cli.options import AsJson

FEATURES, NETWORK, TRAINING = (
    f"{part} (the preset gives defaults)" for part in ("Features", "Network", "Training")
)


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def aqtc(
    data: Annotated[Path, typer.Argument(help="A folder in AssistQ's layout.")],
    out: Annotated[Path, typer.Option(help="The run's folder, which is also the checkpoint.")],
    preset: Annotated[
        Literal["paper", "small"],
        typer.Option(help="The paper's settings, or those of the shipped checkpoint."),
    ] = "paper",
    backbone: Annotated[str | None, _option(FEATURES, "A timm model: hub name or folder.")] = None,
    text: Annotated[str | None, _option(FEATURES, "A BERT model: hub name or folder.")] = None,
    fps: Annotated[int | None, _option(FEATURES, "Frames for each second of video.")] = None,
    frame_size: Annotated[int | None, _option(FEATURES, "Pixels. 0 is the backbone's own size.")] = None,
    mask_size: Annotated[int | None, _option(FEATURES, "The same, for the masked pictures.")] = None,
    close_up_size: Annotated[
        int | None, _option(FEATURES, "Pixels of each control's close-up. 0 is none.")
    ] = None,
    step_network: Annotated[
        Literal["gru", "mlp"] | None, _option(NETWORK, "What carries one step to the next.")
    ] = None,
    literal: Annotated[bool | None, _option(NETWORK, "Eq. 1 exactly as printed.", "--literal")] = None,
    width: Annotated[int | None, _option(NETWORK, "A multiple of the 3 attention heads.")] = None,
    dropout: Annotated[float | None, _option(NETWORK, "Of the features.")] = None,
    optimizer: Annotated[Literal["sgd", "adamw"] | None, _option(TRAINING, "The paper's is SGD.")] = None,
    learning_rate: Annotated[float | None, _option(TRAINING, "At its peak.")] = None,
    epochs: Annotated[int | None, _option(TRAINING, "The best one is kept.")] = None,
    batch_size: Annotated[int | None, _option(TRAINING, "Questions, over all processes together.")] = None,
    seed: Annotated[int | None, _option(TRAINING, "For the weights, the order and dropout.")] = None,
    train_on_all: Annotated[
        bool | None, _option(TRAINING, "Train on the validation quarter too.", "--all")
    ] = None,
    mixed_precision: Annotated[
        Literal["no", "bf16", "fp16"] | None, _option(TRAINING, "Default: half precision on CUDA.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train AQTC's context grounding network. Run the same command again to go on after a stop."""
    from locans.cli.evaluate_assistq import print_report
    from locans.training.aqtc.run import train_aqtc

    changes = dict(  # noqa: C408
        backbone=backbone, text=text, fps=fps, frame_size=frame_size, mask_size=mask_size,
        close_up_size=close_up_size, step_network=step_network, literal=literal, width=width, dropout=dropout,
        optimizer=optimizer, learning_rate=learning_rate, epochs=epochs, batch_size=batch_size, seed=seed,
        train_on_all=train_on_all,
    )  # fmt: skip
    with terminal.progress_bar() as progress:
        trained = train_aqtc(
            data.expanduser(),
            out := out.expanduser(),
            preset,
            changes,
            mixed_precision=mixed_precision,
            command=shlex.join(["locans", *sys.argv[1:]]),
            progress=progress,
            note=terminal.print_note,
        )
    if trained is None:
        return
    run, results = trained
    if as_json:
        summary = {"checkpoint": str(out), "best_epoch": run.best.epoch, "validation": run.best.measures}
        terminal.print_json(summary | {"test": results})
        return
    print_report(results, "The test split")
    terminal.out.print(
        f"Epoch {run.best.epoch} was best, with a validation R@1 of {run.best.measures['R@1']:.1%}. "
        f"Its checkpoint and the curves are in {out}.",
        soft_wrap=True,
    )
