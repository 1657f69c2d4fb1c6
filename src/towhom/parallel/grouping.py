"""Bring each channel's messages together from the slices of an input, which are read apart."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

from towhom.core.messages import Message
from towhom.parallel.job import SLICE_BITS, Job, pack, unpack
from towhom.parallel.split import Part, split
from towhom.readers.reading import Reading
from towhom.readers.records.ids import clear_placeholders, number_by_position
from towhom.readers.records.selection import Found
from towhom.readers.records.time_order import in_time_order


def pack_by_group(
    rows: Iterable[tuple[int, Message]], number: int, groups: int
) -> dict[int, bytes]:
    """Pack the numbered messages of slice `number`, by group of channels."""
    found = defaultdict[int, list[tuple[int, Message]]](list)
    for row, message in rows:
        group = zlib.crc32((message.channel or "").encode()) % groups
        found[group].append((number << SLICE_BITS | row, message))
    return {group: pack(messages) for group, messages in found.items()}


def split_group(
    packs: Iterable[bytes], job: Job, reading: Reading, found: Found | None = None
) -> Iterator[Part]:
    """Split one group into parts, given what `pack_by_group` made for it of each slice."""
    number, clear = number_by_position(reading.provenance), clear_placeholders()
    rows = (row for data in packs for row in unpack(data, list[tuple[int, Message]]))
    numbered = ((ticket, number(message)) for ticket, message in rows)
    ordered = in_time_order(numbered, reading, on_disk=True)
    ticketed = ((ticket, clear(message)) for ticket, message in ordered)
    passes = reading.selection.test(found or Found())
    return split((row for row in ticketed if passes(row[1])), job, reading.reject_repeat)
