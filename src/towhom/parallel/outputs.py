"""The folder of results: a file of Parquet for each slice, and the work that is not finished."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from towhom.core.errors import ChatFormatError, TowhomError
from towhom.core.log import log
from towhom.core.messages import AnalyzedMessage
from towhom.readers.frames import parquet
from towhom.writers.arrow import to_table
from towhom.writers.atomic import whole_file
from towhom.writers.parquet import GROUP_ROWS, OPTIONS
from towhom.writers.permissions import Inputs, mode_for

_WORK, _DONE, _RUN = ".towhom", "_SUCCESS", b"towhom.run"
_PART = re.compile(r"part-\d+\.parquet")


class OutputFolder:
    """A folder whose files are finished if they carry `run`, a digest of input and options."""

    def __init__(self, path: Path, run: str, count: int) -> None:
        self._path, self._run = path.absolute(), run
        digits = max(5, len(str(count)))
        self.parts = [self._path / f"part-{number:0{digits}}.parquet" for number in range(count)]
        self.work = self._path / _WORK / run
        if path.exists() and not path.is_dir():
            raise TowhomError(f"{path}: expected a folder for the output, found a file. Rename it.")
        if path.exists() and any(path.iterdir()) and not (path / _WORK).is_dir():
            raise TowhomError(
                f"{path}: expected a new or empty folder, or one that this command wrote, found "
                "other files in it. Name another folder."
            )

    def unfinished(self) -> list[int]:
        return [number for number, path in enumerate(self.parts) if not self._is_finished(path)]

    def start(self, inputs: Inputs) -> None:
        mode = mode_for(inputs, folder=True)
        self._path.mkdir(mode, parents=True, exist_ok=True)
        self.work.parent.mkdir(mode, exist_ok=True)
        self.work.mkdir(mode, exist_ok=True)

    def clear(self, unfinished: Sequence[int]) -> None:
        """Remove another run's results, just before the first of this run's is written."""
        (self._path / _DONE).unlink(missing_ok=True)
        finished = set(self.parts).difference(self.parts[number] for number in unfinished)
        for path in self._path.iterdir():
            if _PART.fullmatch(path.name) and path not in finished:
                path.unlink()

    def finish(self) -> None:
        for work in (self._path / _WORK).iterdir():
            shutil.rmtree(work, ignore_errors=True)
        for partial in self._path.glob(".part-*.partial"):  # of a worker that was killed
            partial.unlink(missing_ok=True)
        (self._path / _DONE).touch()

    def _is_finished(self, path: Path) -> bool:
        if not path.exists():
            return False
        try:
            with parquet.opened(path, str(path)) as file:
                if (file.schema_arrow.metadata or {}).get(_RUN) != self._run.encode():
                    return False
                file.scan_contents()  # each page has a checksum
                return True
        except ChatFormatError:
            log.warning("%s is damaged, and is written again.", path)
            return False


def write_part(
    path: Path, run: str, rows: Iterable[AnalyzedMessage], schema: Any, inputs: Inputs
) -> None:
    table = to_table(list(rows), schema.with_metadata({_RUN: run}))
    with whole_file(path, inputs) as file:
        pq.write_table(table, file, GROUP_ROWS, **OPTIONS)
