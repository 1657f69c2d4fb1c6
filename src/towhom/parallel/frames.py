"""Build the Dask graph that turns a frame of messages into a frame of results."""

from collections.abc import Mapping
from itertools import chain, zip_longest
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask import config
from dask.delayed import delayed

from towhom.core.errors import ChatFormatError, Origin
from towhom.core.messages import HAS_ZONE
from towhom.parallel.analyze_part import draft
from towhom.parallel.grouping import pack_by_group, split_group
from towhom.parallel.job import Job, uncollected
from towhom.parallel.merge import Merger, in_order
from towhom.readers.frames import reader as frames
from towhom.readers.frames.columns import FRAME, unknown_columns
from towhom.readers.reading import Reading
from towhom.readers.records.messages import to_messages
from towhom.writers.arrow import Columns, to_table

# The graph is drawn before any row is seen, so its width follows the number of partitions.
_MOST_GROUPS, _MOST_LANES = 64, 16


def analyze_frame(frame: Any, job: Job, reading: Reading) -> Any:
    if not issubclass(type(frame), dd.DataFrame):
        raise ChatFormatError(
            f"Expected a Dask frame, found a {type(frame).__name__}. Give that to towhom.analyze."
        )
    task: Any = delayed
    unknown = unknown_columns(frames.names_in(frame._meta), FRAME, reading)
    passed = {column: unknown[str(column)] for column in frame.columns if str(column) in unknown}
    count = frame.npartitions
    groups, lanes = min(max(1, count // 2), _MOST_GROUPS), min(count, _MOST_LANES)

    slices = [
        task(_pack_by_group, nout=groups + 1)(partition, number, groups, reading, passed)
        for number, partition in enumerate(frame.to_delayed())
    ]
    merged = []
    for group in range(groups):
        packs = [found[group] for found in slices]
        parts = task(_split, nout=lanes)(packs, lanes, job, reading)
        drafts = [task(_draft)(lane, job) for lane in parts]
        merged.append(task(_merge, nout=count)(drafts, count))
    results = [
        task(_assemble)([rows[number] for rows in merged], found[groups], job)
        for number, found in enumerate(slices)
    ]
    meta = _assemble([], _passed_through(frame._meta, passed), job)
    divisions = frame.divisions if frame.known_divisions else None
    with config.set({"dataframe.convert-string": False}):  # it would turn any object into text
        return dd.from_delayed(results, meta, divisions, "towhom", verify_meta=False)


@uncollected()
def _pack_by_group(
    partition: Any, number: int, groups: int, reading: Reading, passed: Mapping[Any, str]
) -> list[Any]:
    """Return each group's messages, and then the columns that pass through."""
    reading = reading.fresh()
    messages = to_messages(frames.read(partition, reading), reading)
    rows = []
    try:
        for message in reading.selection.apply(messages, reading.tally):
            row, message.extra = message.origin.number, {}
            message.origin = Origin(f"{FRAME}, partition {number}", row, "row")
            rows.append((row, message))
    except ChatFormatError as error:
        problem = str(error).replace(FRAME, f"{FRAME}, partition {number}", 1)
        raise ChatFormatError(problem) from None
    found = pack_by_group(rows, number, groups)
    return [*map(found.get, range(groups)), _passed_through(partition, passed)]


def _passed_through(partition: Any, passed: Mapping[Any, str]) -> Any:
    return partition[list(passed)].rename(columns=passed)


@uncollected()
def _split(packs: list[bytes | None], lanes: int, job: Job, reading: Reading) -> list[list[bytes]]:
    parts = [part.pieces for part in split_group(filter(None, packs), job, reading.fresh())]
    return [parts[lane::lanes] for lane in range(lanes)]


@uncollected()
def _draft(parts: list[bytes], job: Job) -> list[bytes]:
    return [draft(part, job) for part in parts]


@uncollected()
def _merge(lanes: list[list[bytes]], count: int) -> list[list[bytes]]:
    slices: list[list[bytes]] = [[] for _ in range(count)]
    for number, rows in Merger().merge(filter(None, chain.from_iterable(zip_longest(*lanes)))):
        slices[number].append(rows)
    return slices


@uncollected()
def _assemble(packs: list[list[bytes]], passed: Any, job: Job) -> Any:
    rows = in_order(chain.from_iterable(packs))
    table = to_table([row for _, row in rows], Columns(candidates=job.top > 0).schema())
    # Dask cannot write a column of Python lists without being told its type.
    own = table.drop_columns(HAS_ZONE).to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_list(kind) else None
    )
    passed = passed.iloc[[number for number, _ in rows]]  # an empty row is no message
    result = pd.concat([own, passed.reset_index(drop=True)], axis=1)
    names = [None if name in result.columns else name for name in passed.index.names]
    return result.set_axis(passed.index.set_names(names))
