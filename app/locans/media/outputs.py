"""The check that every command makes before it writes a file."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from locans.errors import InputError


def check_output(output: str | Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that is a folder, or is one of the inputs by any name, link or letter case."""
    output = Path(output).expanduser()
    if output.is_dir():
        raise InputError(f"{output} is a folder: name a file to write.")
    for path in filter(None, inputs):
        with suppress(OSError):  # one of the two does not exist
            if output.samefile(Path(path).expanduser()):
                raise InputError(f"Writing {output} would replace an input: choose another name.")
