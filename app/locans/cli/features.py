"""`locans features`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from locans.cli import terminal
from locans.cli.options import AsJson
from locans.errors import InputError
from locans.progress import silent
from locans.settings import Settings


def features(
    videos: Annotated[Path, typer.Argument(help="A folder of videos. Subfolders count too.")],
    out: Annotated[Path, typer.Option(help="The folder for the features. Those it has are kept.")],
    backbone: Annotated[
        str, typer.Option(help="A SigLIP2 or timm model, such as timm/resnet50.a1_in1k.")
    ] = Settings.locator,
    frames: Annotated[int, typer.Option(min=1, max=1024, help="Frames from each video.")] = 16,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that decode.")] = 2,
    timeout: Annotated[
        float, typer.Option(min=0.001, max=86400, help="Seconds after which a reader counts as stuck.")
    ] = 300,
    as_json: AsJson = False,
) -> None:
    """Turn a folder of videos into features for `locans train`. Run it again to go on where it stopped."""
    from locans.datasets.feature_files import VideoFeatureRecipe
    from locans.datasets.folders import Folder
    from locans.training.features import check_folder, extract, list_videos

    paths, recipe, out = list_videos(Folder(videos)), VideoFeatureRecipe(backbone, frames), out.expanduser()
    check_folder(out, recipe)

    from locans.models.processes import start_accelerator

    accelerator = start_accelerator()
    with terminal.progress_bar() as progress:
        shown = progress if accelerator.is_main_process else silent
        report = extract(paths, out, recipe, accelerator, workers, timeout, shown)
    for fault in report.faults if accelerator.is_main_process else ():
        terminal.print_note(fault)
    if not report.written + report.kept:
        raise InputError(f"No video in {videos} could be read.")
    if accelerator.is_main_process and as_json:
        terminal.print_json(asdict(report))
    elif accelerator.is_main_process:
        counts = f"{report.written} new, {report.kept} there already, {len(report.failures)} skipped"
        terminal.out.print(f"Features are in {out}: {counts}.", soft_wrap=True)
