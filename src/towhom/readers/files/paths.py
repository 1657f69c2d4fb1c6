"""Find the files that paths stand for, and read a date or a channel from a path."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import IO, NamedTuple

from towhom.core.errors import ChatFormatError

STDIN = "-"
_DATE = (
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<mark>[-_/.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?!\d)"
)
_BOOKKEEPING = re.compile(r"_(?:SUCCESS|(?:common_)?metadata|(?:started|committed)_\d+)")
"""What Spark and Dask leave beside the parts of a table."""
_ANY_DATE = re.compile(_DATE)
_DAY_FILES = [
    re.compile(rf"(?:(?P<folder>.*)/)?{layout}(?:\.[A-Za-z]+)*")
    for layout in (
        _DATE,  # general/2024-03-14.log
        rf"{_DATE}/(?P<name>[^/]+?)",  # 2024/03/14/#general.txt
        rf"(?P<name>[^/]+?)[-_.]{_DATE}",  # general_2024-03-14.log
    )
]


class Input(NamedTuple):
    path: Path | None
    """None for standard input."""
    in_folder: bool = False
    opener: Callable[[], AbstractContextManager[IO[bytes]]] | None = None
    """`opener`, `size` and `siblings` are set only for a file inside an archive."""
    size: int = 0
    siblings: "Mapping[Path | None, Input] | None" = None

    def nearby(self, relative: str) -> "Input | None":
        """Find another file of the same folder or archive, such as `../users.json`."""
        if self.path is None:
            return None
        if self.siblings is not None:
            return self.siblings.get(Path(os.path.normpath(self.path.parent / relative)))
        path = self.path.parent / relative
        return Input(path, True) if os.path.isfile(path) else None

    @property
    def name(self) -> str:
        if self.path is None:
            return "standard input"
        return os.fsencode(self.path.as_posix()).decode("utf-8", "replace")


def find_inputs(paths: Iterable[str | os.PathLike[str]], ignore: Path | None = None) -> list[Input]:
    """List each file once: those named, in order, and those in a folder, sorted by path."""
    inputs: dict[str, Input] = {}
    for given in paths:
        path = Path(given)
        if given == STDIN:
            found = [Input(None)]
        elif os.path.isdir(path):
            left_out = ignore and os.path.realpath(ignore)
            found = [Input(p, True) for p in _walk(path) if os.path.realpath(p) != left_out]
        elif os.path.exists(path):
            found = [Input(path)]
        else:
            raise ChatFormatError(f"{str(given)[:300]}: no such file or folder. Check the path.")
        for entry in found:
            inputs.setdefault(os.path.realpath(entry.path) if entry.path else STDIN, entry)
    return list(inputs.values())


def _walk(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise ChatFormatError(f"{error.filename}: cannot be read: {error.strerror}.")

    found: list[Path] = []
    roots = [folder.resolve()]

    def leads_on(path: Path) -> bool:
        """Return False for a link that leads back into, or above, what is being read."""
        if not path.is_symlink():
            return True
        target = path.resolve()
        if any(target.is_relative_to(root) or root.is_relative_to(target) for root in roots):
            return False
        roots.append(target)
        return True

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        visible = (name for name in sorted(folders) if name[0] != "." and name != "__MACOSX")
        folders[:] = [name for name in visible if leads_on(Path(parent, name))]
        chats = (name for name in files if name[0] != "." and not _BOOKKEEPING.fullmatch(name))
        found += (Path(parent, name) for name in chats)
    return sorted(filter(Path.is_file, found), key=natural_order)


def natural_order(path: Path) -> list[str]:
    """Return a sort key that puts part2 before part10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def date_in(path: str) -> date | None:
    """Return the last date in a path, as in `2024/03/14/#chat.txt` or `#chat/2024-03-14.log`."""
    for year, _, month, day in reversed(_ANY_DATE.findall(path)):
        try:
            return date(int(year), int(month), int(day))
        except ValueError:
            continue
    return None


def channel_of(path: str) -> str:
    """Return a file's channel: its path, without the date if it holds one day of a log."""
    if date_in(path):
        for pattern in _DAY_FILES:
            if match := pattern.fullmatch(path):
                parts = match["folder"], match.groupdict().get("name")
                return "/".join(filter(None, parts)) or "."
    return path
