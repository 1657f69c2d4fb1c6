"""Keeps an output from replacing an input."""

from pathlib import Path

from towhom.errors import TowhomError
from towhom.readers import open_source
from towhom.readers.archives import kind_of
from towhom.readers.parquet import is_own_output
from towhom.readers.paths import Input
from towhom.readers.reading import Reading

_ROWS = ("reply_source", "┌ Thread")


def check_file(output: Path | None, paths: list[str], signs: tuple[str, ...] = _ROWS) -> None:
    """Within an input folder, only an earlier output may be replaced.

    One of `signs` stands near the start of such a file.
    """
    if output is not None and output.is_file() and _is_input(output, paths, signs):
        raise TowhomError(f"{output}: the output would replace an input. Name another file.")


def _is_input(output: Path, paths: list[str], signs: tuple[str, ...]) -> bool:
    target, sources = output.resolve(), [Path(path).resolve() for path in paths if path != "-"]
    if target in sources:
        return True
    if not any(map(target.is_relative_to, sources)) or not target.stat().st_size:
        return False
    if kind_of(target) == "parquet":
        return not is_own_output(target)
    with open_source(Input(target), Reading()) as earlier:
        return not any(sign in earlier.head for sign in signs)
