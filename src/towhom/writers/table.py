"""CSV and TSV. Lists are written as JSON, and no cell can be run as a formula."""

import csv
import io
from collections.abc import Iterable
from itertools import islice
from typing import BinaryIO

from towhom.core.csv_escape import defuse
from towhom.core.spill import Spill
from towhom.core.text import printable
from towhom.writers.jsonl import Row, to_json

_BLOCK = 64


def write(rows: Iterable[Row], file: BinaryIO, delimiter: str) -> None:
    """Write the rows. They wait on disk first, as the last may bring a new column."""
    columns: dict[str, str] = {}
    remaining = iter(rows)
    with Spill[list[dict[str, str]]]() as spill:
        places = []
        while block := [_cells(row) for row in islice(remaining, _BLOCK)]:
            for cells in block:
                if not cells.keys() <= columns.keys():
                    columns |= {name: defuse(name) for name in cells}
            places.append(spill.put(block))
        _write_block([columns], columns, file, delimiter)
        for place in places:
            _write_block(spill.take(place), columns, file, delimiter)


def _write_block(
    block: list[dict[str, str]], columns: Iterable[str], file: BinaryIO, delimiter: str
) -> None:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerows([cells.get(name, "") for name in columns] for cells in block)
    written = text.getvalue()
    file.write((printable(written.replace("\r\n", "\n")) if file.isatty() else written).encode())


def _cells(row: Row) -> dict[str, str]:
    return {name: _cell(value) for name, value in row.to_dict().items()}


def _cell(value: object) -> str:
    if isinstance(value, str):
        return defuse(value)
    if isinstance(value, list | dict):
        return defuse(to_json(value).decode())
    return "" if value is None else to_json(value).decode()
