"""Keep an output from replacing an input, or any chat that towhom did not write."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from towhom.core.errors import ChatFormatError, TowhomError
from towhom.readers.files.paths import STDIN, Input
from towhom.readers.files.read import read_files
from towhom.readers.files.results import is_result
from towhom.readers.reading import Reading


def check_output(output: Path | None, paths: Sequence[str], reading: Reading, force: bool) -> None:
    """Refuse to replace what cannot be made again, and keep an earlier result out of the input."""
    if output is None or not output.is_file():
        return
    is_named = any(_is_same(output, path) for path in paths)
    if not is_named and (not output.stat().st_size or is_result(Input(output))):
        reading.ignore = output
    elif force:
        return
    elif is_named or any(output.resolve().is_relative_to(Path(path).resolve()) for path in paths):
        raise TowhomError(
            f"{output}: the output would replace an input. Name another file, or add --force."
        )
    elif _holds_chat(output, reading):
        raise TowhomError(
            f"{output}: the output would replace a chat that is not a result of towhom. "
            "Name another file, or add --force."
        )


def _is_same(output: Path, path: str) -> bool:
    with suppress(OSError):
        return os.path.samestat(output.stat(), os.stat(0 if path == STDIN else path))
    return False


def _holds_chat(path: Path, reading: Reading) -> bool:
    """Return whether a folder's reader would take this file for a chat, sound or not."""
    trial = Reading(columns=reading.columns, encoding=reading.encoding, quiet=True)
    try:
        return any(read_files([Input(path, in_folder=True)], trial))
    except ChatFormatError:
        return True
