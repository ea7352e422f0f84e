"""`locans train aqtc`"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from locans.cli import terminal
from locans.cli.evaluate_assistq import print_report
from locans.cli.options import AsJson
from locans.datasets import assistq
from locans.errors import InputError, LocansError
from locans.evaluation.assistq.run import check_all
from locans.models import hub
from locans.progress import silent

if TYPE_CHECKING:
    from locans.training.aqtc.presets import AqtcConfig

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
    data, out = data.expanduser(), out.expanduser()
    samples = assistq.read_assistq(data, "train")
    if unanswered := [sample.name for sample in samples if not sample.answered]:
        raise InputError(f'train.json has a question of {unanswered[0]} without "correct" answers.')
    test = (
        [s for s in assistq.read_assistq(data, "test") if s.answered]
        if "test" in assistq.splits(data)
        else []
    )
    notes = check_all([*samples, *test])
    splits = *assistq.hold_out(samples), test

    from locans.guide.network.features import Extractor
    from locans.models.device import Runtime
    from locans.models.processes import start_accelerator
    from locans.training.aqtc.presets import PRESETS
    from locans.training.aqtc.task import AqtcSplits, GroundingTask, train_and_test

    setup = PRESETS[preset].changed(
        backbone=backbone, text=text, fps=fps, frame_size=frame_size, mask_size=mask_size,
        close_up_size=close_up_size, step_network=step_network, literal=literal, width=width, dropout=dropout,
        optimizer=optimizer, learning_rate=learning_rate, epochs=epochs, batch_size=batch_size, seed=seed,
        train_on_all=train_on_all,
    )  # fmt: skip
    setup = _with_models_found(setup, backbone is None, notes)
    accelerator = start_accelerator(mixed_precision)
    for note in notes if accelerator.is_main_process else ():
        terminal.err.print(note, soft_wrap=True)
    with terminal.progress_bar() as bar:
        progress = bar if accelerator.is_main_process else silent
        progress("Loading the models", 0.0)
        extractor = Extractor(setup.recipe, Runtime.choose(str(accelerator.device)))
        loaded = AqtcSplits.load(extractor, splits, assistq.is_generated(data), accelerator, progress)
        task = GroundingTask(loaded, setup, accelerator.device, shlex.join(["locans", *sys.argv[1:]]))
        run, results = train_and_test(task, out, accelerator, mixed_precision, progress)
    if not accelerator.is_main_process:
        return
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


def _with_models_found(setup: "AqtcConfig", may_replace: bool, notes: list[str]) -> "AqtcConfig":
    """Folders become absolute, so that the checkpoint runs from anywhere. ResNet-50 stands in for the ViT."""
    from locans.training.aqtc.presets import RESNET

    names = {
        "backbone": Path(setup.recipe.backbone).expanduser(),
        "text": Path(setup.recipe.text).expanduser(),
    }
    setup = setup.changed(**{name: str(path.resolve()) for name, path in names.items() if path.is_dir()})
    try:
        hub.fetch(setup.recipe.backbone)
    except LocansError:
        if not may_replace or setup.recipe.backbone == RESNET:
            raise
        notes.append(f"{setup.recipe.backbone} could not be downloaded, so the backbone is {RESNET}.")
        return setup.changed(backbone=RESNET)
    return setup
