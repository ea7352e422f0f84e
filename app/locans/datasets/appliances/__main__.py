"""`python -m locans.datasets.appliances FOLDER` writes a generated data set."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from locans.datasets.appliances.folders import write_dataset
from locans.errors import LocansError


def main(
    folder: Path,
    train: Annotated[int, typer.Option(min=0, help="Appliances to train and validate on.")] = 280,
    test: Annotated[int, typer.Option(min=0, help="Appliances with other layouts, to test on.")] = 60,
    seed: int = 0,
) -> None:
    """Draw and film appliances, and write them to a new FOLDER in AssistQ's layout."""
    try:
        write_dataset(folder, train, test, seed)
    except (LocansError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    print(f"Wrote {train + test} appliances to {folder}.")


if __name__ == "__main__":
    typer.run(main)
