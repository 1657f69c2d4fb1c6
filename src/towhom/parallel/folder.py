"""From files of Parquet to a folder of results, in five stages whose tasks are kept as they end."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec

from towhom.core.errors import ChatFormatError, TowhomError
from towhom.core.log import log
from towhom.parallel.analyze_part import draft
from towhom.parallel.cluster import workers_of
from towhom.parallel.grouping import cut_group, split
from towhom.parallel.job import Job, pack, unpack
from towhom.parallel.merge import Stitcher, in_order
from towhom.parallel.outputs import OutputFolder, write_part
from towhom.parallel.pool import checked_jobs, processes
from towhom.parallel.slices import RowRange, spans_of
from towhom.parallel.task_cache import Result, Runner, Watch, by_key, read_all
from towhom.readers.reading import SKIPS_SHOWN, Reading
from towhom.writers.arrow import Columns
from towhom.writers.atomic import check_apart

_GROUPS = 64
_ACCOUNT, _EXTRAS = -1, -2  # the keys of what goes to no group


class _Account(msgspec.Struct):
    """What a task has to tell."""

    skipped: int = 0
    warnings: list[str] = []
    columns: Columns = msgspec.field(default_factory=Columns)


def analyze_parts(
    paths: Sequence[str | os.PathLike[str]],
    output: Path,
    reading: Reading,
    job: Job,
    scheduler: str | None,
    jobs: int,
    watch: Watch,
) -> list[Path]:
    """The files of results, in the order of the input."""
    _check(paths, output, reading, scheduler, jobs)
    spans = spans_of(paths, reading)
    settings = reading.columns, reading.date_order, reading.skip_bad, reading.selection
    run = hashlib.sha256(repr((version("towhom"), job, settings, spans)).encode()).hexdigest()[:16]
    folder = OutputFolder(output, run, sum(len(span.rows) for span in spans))
    if unfinished := folder.unfinished():
        folder.start(paths)
        workers: AbstractContextManager[Executor] = (
            workers_of(scheduler, [spans[0].path, folder.work])
            if scheduler is not None
            else processes(jobs)
        )
        with workers as executor:
            runner = Runner(folder.work, executor, watch)
            rows, extras, columns = _analyze(runner, spans, reading, job)
            folder.clear(unfinished)
            sources = [span.path for span in spans for _ in span.rows]
            tasks = [
                (folder.parts[n], run, rows.get(n, []), extras[n], columns, sources[n])
                for n in unfinished
            ]
            runner.run("file", _write, tasks)
    else:
        log.warning("%s was finished already, from the same input and options.", output)
    folder.finish()
    return folder.parts


def _check(
    paths: Sequence[str | os.PathLike[str]],
    output: Path,
    reading: Reading,
    scheduler: str | None,
    jobs: int,
) -> None:
    if checked_jobs(jobs) > 1 and scheduler:
        raise TowhomError("Expected --jobs or --scheduler, found both. Leave one out.")
    if (reading.format or "parquet").lower() != "parquet":
        raise TowhomError("A folder of results is made from Parquet alone. Leave out --format.")
    if reading.selection.channels or reading.selection.since or reading.selection.before:
        raise TowhomError(
            "A folder of results holds the whole input. Leave out --channel, --since and --until, "
            "or name an output file, such as -o out.parquet."
        )
    check_apart(output, paths, "the results")


def _analyze(
    runner: Runner, spans: list[RowRange], reading: Reading, job: Job
) -> tuple[dict[int, list[Result]], list[Result], Columns]:
    """Each slice's rows and unknown fields, and the columns that hold them all."""
    settings = reading.fresh()
    firsts = accumulate((len(span.rows) for span in spans), initial=0)
    reads = [(span, first, settings) for span, first in zip(spans, firsts, strict=False)]
    groups = by_key(runner.keep("input", _read, reads))
    extras, accounts = groups.pop(_EXTRAS), groups.pop(_ACCOUNT)
    cuts = runner.keep("group", _cut, [(packs, job, settings) for packs in groups.values()])
    accounts += by_key(cuts).get(_ACCOUNT, [])
    columns = _settle_accounts(accounts, reading, Columns(candidates=job.top > 0))
    if not groups:
        raise ChatFormatError(
            f"{spans[0].name}: expected messages, found only bad or empty rows. Export it again."
        )

    parts = [by_key([found]).get(0, []) for found in cuts]
    tasks = [(part, job) for group in parts for part in group]
    if done := runner.finished("part", len(tasks)):
        log.warning(
            "Going on from an earlier run, which finished %d of %d parts.", done, len(tasks)
        )
    drafts = iter(runner.keep("part", _draft, tasks))
    seams = [([next(drafts) for _ in group],) for group in parts]
    return by_key(runner.keep("stitched group", _stitch, seams)), extras, columns


def _settle_accounts(accounts: list[Result], reading: Reading, columns: Columns) -> Columns:
    warnings: dict[str, None] = {}
    for account in (unpack(data, _Account) for data in read_all(accounts)):
        reading.skipped += account.skipped
        warnings |= dict.fromkeys(account.warnings)
        columns.merge(account.columns)
    for warning in list(warnings)[:SKIPS_SHOWN]:
        log.warning("%s", warning)
    return columns


def _read(span: RowRange, first: int, settings: Reading) -> Iterator[tuple[int, bytes]]:
    account = _Account()
    reading = settings.fresh(account.warnings.append)
    for number, messages in enumerate(span.slices(reading), first):
        yield _EXTRAS, pack(json.dumps([message.extra for message in messages]))
        for message in messages:
            account.columns.add_unknown(message.extra)
            message.extra = {}
        yield from split(enumerate(messages), number, _GROUPS).items()
    account.skipped = reading.skipped
    yield _ACCOUNT, pack(account)


def _cut(packs: list[Result], job: Job, settings: Reading) -> Iterator[tuple[int, bytes]]:
    account = _Account()
    reading = settings.fresh(account.warnings.append)
    yield from ((0, part.pieces) for part in cut_group(read_all(packs), job, reading))
    account.skipped = reading.skipped
    yield _ACCOUNT, pack(account)


def _draft(part: Result, job: Job) -> Iterator[tuple[int, bytes]]:
    return ((0, draft(pieces, job)) for pieces in part.read())


def _stitch(drafts: list[Result]) -> Iterator[tuple[int, bytes]]:
    return Stitcher().stitch(read_all(drafts))


def _write(
    path: Path, run: str, packs: list[Result], extras: Result, columns: Columns, source: Path
) -> None:
    unknown: list[dict[str, Any]] = json.loads(unpack(next(extras.read()), str))
    rows = in_order(read_all(packs))
    for number, row in rows:
        row.extra = unknown[number]
    write_part(path, run, (row for _, row in rows), columns.schema(), [source])
