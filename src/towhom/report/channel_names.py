"""Shorten the names of channels that hold an input's path, so that a page shows no folders."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from towhom.readers.files.paths import Input, channel_of


def without_folders(channels: Sequence[str | None], paths: Sequence[str]) -> list[str | None]:
    """Start each path at its input's own name, or as far up as keeps the channels apart."""
    depths = _depths(paths)
    forms = [_forms(name, depths) if name else [name] for name in channels]
    while True:
        uses = Counter(names[-1] for names in forms)
        clashing = [names for names in forms if len(names) > 1 and uses[names[-1]] > 1]
        if not clashing:
            return [names[-1] for names in forms]
        for names in clashing:
            names.pop()


def _depths(paths: Sequence[str]) -> dict[str, int]:
    """Map each start of a path that comes from an input to the number of folders to drop."""
    depths: dict[str, int] = {}
    for path in map(Path, paths):
        name = Input(path).name
        depths |= {start: start.count("/") for start in (name, channel_of(name))}
        if path.is_absolute() or os.pardir in path.parts:
            for folder in (Input(parent).name for parent in path.parents):
                depths.setdefault(folder, folder.count("/") + 1)
    return depths


def _forms(name: str, depths: dict[str, int]) -> list[str | None]:
    """List a name's ever shorter forms. It may be a path, or end in one, as `Family (a/b.txt)`."""
    for start in (0, *(n + 2 for n in range(len(name)) if name.startswith(" (", n))):
        parts = name[start:].split("/")
        starts = ("/".join(parts[: n + 1]) for n in range(len(parts)))
        depth = max(depths.get(path.removesuffix(")") if start else path, 0) for path in starts)
        if depth:
            return [name[:start] + "/".join(parts[n:]) for n in range(min(depth + 1, len(parts)))]
    if re.match(r"(?:[A-Za-z]:|~|\.\.)?/.+/.+[/.]", name):  # named by an earlier analysis
        return [name.split("/", n)[-1] for n in range(name.count("/") + 1)]
    return [name]
