"""`towhom analyze PARQUET_DIR -o OUT_DIR`"""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from towhom.api import analyze_folder_with
from towhom.cli.terminal import plural, say, say_skipped, with_progress
from towhom.core.errors import TowhomError
from towhom.parallel.job import Job
from towhom.readers.frames.parquet import rows_in
from towhom.readers.reading import Reading

T = TypeVar("T")
_TEXT = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".gz")


def is_folder_output(output: Path | None, to: str | None) -> bool:
    """Tell whether the output is a folder, or a new name without an extension."""
    if output is None or to not in (None, "parquet"):
        return False
    return output.is_dir() or not (to or output.suffix or output.exists())


def checked_folder(output: Path | None, to: str | None) -> Path:
    if to not in (None, "parquet"):
        raise TowhomError(
            "A folder of results is Parquet. Leave out --to, or name an output file and use --jobs."
        )
    if output is None or (output.suffix.lower() in _TEXT and not output.is_dir()):
        raise TowhomError("--scheduler writes a folder of Parquet. Name it, as in -o results")
    return output


def analyze(
    paths: list[str],
    output: Path,
    reading: Reading,
    job: Job,
    scheduler: str | None,
    jobs: int,
    quiet: bool,
) -> None:
    def watch(tasks: Iterable[T], noun: str, count: int) -> Iterable[T]:
        return tasks if quiet else with_progress(tasks, noun, lambda done: done / count)

    files = analyze_folder_with(paths, output, reading, job, scheduler, jobs, watch)
    if not quiet:
        rows = plural(rows_in(files), "row")
        say(f"{output} holds {rows} in {plural(len(files), 'file')}.", "dim")
    say_skipped(reading)
