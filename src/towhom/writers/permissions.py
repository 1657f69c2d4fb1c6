"""Keep an output from being more readable than its input."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

Inputs = Iterable[str | os.PathLike[str]]


def mode_for(inputs: Inputs, *, folder: bool = False) -> int:
    """Return the widest mode that lets nobody read the output who cannot read all the inputs.

    `-` is standard input. The umask still applies.
    """
    mode = 0o777 if folder else 0o666
    for status in _statuses(inputs):
        if not status.st_mode & stat.S_IROTH:
            is_shared = status.st_mode & stat.S_IRGRP and status.st_gid == os.getegid()
            mode &= 0o770 if is_shared else 0o700
    return mode


def _statuses(inputs: Inputs) -> Iterator[os.stat_result]:
    waiting, seen = list(inputs), set[tuple[int, int]]()
    while waiting:
        with suppress(OSError):  # the reader says what is wrong with it
            path = waiting.pop()
            status = os.stat(0 if path == "-" else path)
            if stat.S_ISREG(status.st_mode):
                yield status
            elif stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                yield status
                waiting += (os.path.join(path, name) for name in os.listdir(path) if name[0] != ".")
