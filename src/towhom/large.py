"""`analyze_folder` and `analyze_dask`: archives too large for one process."""

import os
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from towhom.errors import TowhomError
from towhom.parallel.job import Job
from towhom.parallel.kept import Watch
from towhom.readers import PathLike
from towhom.readers.reading import DateOrder, Reading
from towhom.readers.selection import select


def analyze_folder(
    source: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    scheduler: str | None = None,
    jobs: int = 1,
    model: PathLike = "default",
    top: int = 0,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    skip_bad: bool = False,
    timezone: str | tzinfo | None = None,
) -> list[Path]:
    """Analyses files of Parquet into a folder of them, and returns those in the input's order.

    The work goes to a Dask `scheduler`'s workers, or else to `jobs` processes here. If it is
    interrupted, the same call goes on from the parts that were finished. The other keywords are
    those of `analyze`.
    """
    reading = Reading(None, columns or {}, date_order, None, skip_bad)
    reading.selection = select(None, None, None, timezone)
    paths = [source] if isinstance(source, str | os.PathLike) else source
    return analyze_folder_with(paths, Path(output), reading, Job.of(model, top), scheduler, jobs)


def analyze_folder_with(
    paths: Sequence[PathLike],
    output: Path,
    reading: Reading,
    job: Job,
    scheduler: str | None,
    jobs: int,
    watch: Watch = lambda tasks, *_: tasks,
) -> list[Path]:
    if scheduler is not None:
        _require_dask("--scheduler", "distributed", "pyarrow")
    if find_spec("pyarrow") is None:  # -o with no extension comes here from any input
        raise TowhomError(
            f"{output}: a folder of results is made from Parquet alone, and needs pyarrow. Name an "
            "output file, such as -o out.jsonl, or install it with: pip install '.[parquet]'"
        )
    from towhom.parallel.folder import analyze_parts

    return analyze_parts(paths, output, reading, job, scheduler, jobs, watch)


def analyze_dask(
    frame: Any,
    *,
    model: PathLike = "default",
    top: int = 0,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    timezone: str | tzinfo | None = None,
) -> Any:
    """A Dask frame of results for a Dask frame of messages, with its partitions and index.

    Nothing runs until the result is computed. The keywords are those of `analyze`.
    """
    _require_dask("analyze_dask", "dask", "pandas", "pyarrow")
    from towhom.parallel.frames import analyze_frame

    reading = Reading(None, columns or {}, date_order)
    reading.selection = select(None, None, None, timezone)
    return analyze_frame(frame, Job.of(model, top), reading)


def _require_dask(user: str, *libraries: str) -> None:
    if missing := [name for name in libraries if find_spec(name) is None]:
        raise TowhomError(f"{user} needs {missing[0]}. Install it with: pip install '.[dask]'")
