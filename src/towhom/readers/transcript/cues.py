"""Read the timed cues of a WebVTT or SRT file."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from towhom.core.errors import excerpt
from towhom.readers.limits import MAX_RECORD, TOO_LONG

_OFFSET = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]\d)(?:[.,](\d{1,7}))?"
TIMING = re.compile(rf"\s*+{_OFFSET}\s*+-->\s*+{_OFFSET}(?:\s|$)")
_BROKEN_TIMING = re.compile(r"\s*+-?\d+:[\d:.,]++\s*+-->")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")


class Cue(NamedTuple):
    start: float
    line: int
    end: float
    text: str


def read_cues(
    lines: Iterable[tuple[int, str]], reject: Callable[[int, str], None]
) -> Iterator[Cue]:
    for block in _blocks(lines, reject):
        at = next((n for n, (_, line) in enumerate(block) if TIMING.match(line)), 0)
        number, line = block[at]
        if timing := TIMING.match(line):
            offsets = timing.groups("0")
            text = "\n".join(line for _, line in block[at + 1 :])
            yield Cue(_seconds(*offsets[:4]), number, _seconds(*offsets[4:]), text)
        elif not _NO_CUE.match(line):
            number, line = next((entry for entry in block if "-->" in entry[1]), block[0])
            reject(
                number,
                f"expected a cue with times like '00:00:03.120 --> 00:00:07.480', found "
                f"{excerpt(line)}. Repair it, or pass over it with --skip-bad.",
            )


def _blocks(
    lines: Iterable[tuple[int, str]], reject: Callable[[int, str], None]
) -> Iterator[list[tuple[int, str]]]:
    """Group lines into blocks, each ending at a blank line or else at the next cue."""
    block: list[tuple[int, str]] = []
    size, is_timed = 0, False
    for number, raw in chain(lines, [(0, "")]):
        line = raw.strip()
        is_timing = bool(_BROKEN_TIMING.match(line))
        if block and (not line or (is_timing and is_timed)):
            carried = [block.pop()] if line and block[-1][1].isdigit() else []
            if size > MAX_RECORD:
                reject(block[0][0], TOO_LONG)
            else:
                yield block
            block, size, is_timed = carried, 0, False
        is_timed |= is_timing
        if line and ((size := size + len(line)) <= MAX_RECORD or not block):
            block.append((number, line))


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{int(seconds)}.{fraction}")
