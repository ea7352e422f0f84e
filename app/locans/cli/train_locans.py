"""`locans train locans`"""

import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from locans.ask.network.design import Answers, Scorer, Variant
from locans.cli import terminal
from locans.cli.features import print_faults
from locans.cli.options import AsJson
from locans.errors import InputError
from locans.progress import Progress, silent
from locans.spans import Scales

if TYPE_CHECKING:
    from accelerate import Accelerator

    from locans.training.locans.card import Scores
    from locans.training.locans.corpus import Corpus
    from locans.training.locans.presets import LocansConfig


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


DATA, NETWORK, TRAINING = (
    "LoadedCorpus",
    "Network (the preset gives defaults)",
    "Training (the preset gives defaults)",
)


def locans(
    data: Annotated[Path, typer.Argument(help="A folder of NExT-QA, ActivityNet-QA, AGQA v2 or MSR-VTT.")],
    out: Annotated[Path, typer.Option(help="The run's folder, which is also the checkpoint.")],
    preset: Annotated[
        str | None, _option(DATA, "nextqa, activitynet-qa, agqa or msrvtt. Default: as the folder looks.")
    ] = None,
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
    """Train LocAns from answers alone. Run the same command again to go on after a stop."""
    from locans.datasets.feature_files import FeatureFiles
    from locans.datasets.folders import Folder
    from locans.training.locans.corpus import Corpus
    from locans.training.locans.presets import choose_preset

    folder, out = Folder(data), out.expanduser()
    chosen = choose_preset(folder, preset, train_split)
    setup = chosen.setup.changed(
        text=text, questions=questions, join=join, vocabulary=vocabulary, variant=variant, scorer=scorer,
        answers=answers, scales=None if scales is None else parse_scales(scales), clips=clips, width=width,
        heads=heads, self_layers=self_layers, cross_layers=cross_layers, dropout=dropout, strategy=strategy,
        weight=weight, locator_owns_cross=locator_owns_cross, epochs=epochs, batch_size=batch_size,
        learning_rate=learning_rate, seed=seed, label_prior=label_prior,
    )  # fmt: skip
    if weight is not None and setup.strategy != "bundled":
        raise InputError("--weight is for bundled training: add --strategy bundled.")
    if strategy and setup.design.variant != "full":
        raise InputError(f"The variant {setup.design.variant} has only one loss, so it takes no --strategy.")
    if setup.text.endswith(".txt") and not Path(setup.text).expanduser().is_file():
        raise InputError(
            f"There is no file {setup.text}: give --text a GloVe file, or a BERT or SigLIP2 model."
        )
    corpus = Corpus.read(folder, chosen, setup, (train_split, val_split, test_split))
    files = FeatureFiles(features) if features else None
    if files is None and not any(record.video for record in corpus.training):
        raise InputError(f"{data} has none of the training videos: add them, or give --features.")

    from locans.models.processes import start_accelerator
    from locans.training.locans.data import LoadedCorpus
    from locans.training.locans.run import train_and_measure
    from locans.training.locans.task import LocAnsTask

    accelerator = start_accelerator(mixed_precision)
    with terminal.progress_bar() as bar:
        progress = bar if accelerator.is_main_process else silent
        files = files or FeatureFiles(_watch(corpus, setup, out / "features", accelerator, progress))
        loaded = LoadedCorpus.load(corpus, files, setup, accelerator, progress)
        for note in loaded.corpus.notes if accelerator.is_main_process else ():
            terminal.err.print(note, soft_wrap=True)
        task = LocAnsTask(loaded, chosen, setup, accelerator, shlex.join(["locans", *sys.argv[1:]]))
        run, scores = train_and_measure(task, out, mixed_precision, progress)
    accelerator.end_training()
    if accelerator.is_main_process:
        _print(out, run.best.epoch, scores, as_json)


def parse_scales(text: str) -> Scales:
    """`1,2,3`, or as the paper writes it: `{1/3, 1/2, 1}`."""
    parts = [re.fullmatch(r"(?:1/)?([0-9]{1,3})", part) for part in re.findall(r"[^\s,;{}]+", text)]
    if not parts or not all(parts):
        raise InputError(f"Cannot read the scales {text!r}: write them like 1,2,3 or 1,1/2,1/3.")
    return tuple(sorted(int(part[1]) for part in parts if part))


def _watch(
    corpus: "Corpus", setup: "LocansConfig", out: Path, accelerator: "Accelerator", progress: Progress
) -> Path:
    """Features of the corpus's own videos, with a frame for each clip of the network."""
    from locans.datasets.feature_files import VideoFeatureRecipe
    from locans.training.features import extract
    from locans.training.locans.presets import SIGLIP

    backbone = setup.text if setup.design.needs_siglip else SIGLIP
    recipe = VideoFeatureRecipe(backbone, -(-setup.design.clips // setup.join))
    videos = sorted({record.video for record in corpus.records if record.video})
    report = extract(videos, out, recipe, accelerator, progress=progress)
    if accelerator.is_main_process:
        print_faults(report)
    return out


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
