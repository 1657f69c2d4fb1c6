"""JSON Lines, and a JSON list."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO, Protocol

import msgspec

_encode = msgspec.json.Encoder().encode
# JSON allows these as they are, but they can steer a terminal, or end a line for some readers.
_RISKY = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")


class Row(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def to_json(value: object) -> bytes:
    data = _encode(value)
    if data.isascii() and b"\x7f" not in data:
        return data
    return _RISKY.sub(lambda sign: b"\\u%04x" % ord(sign[0].decode()), data)


def write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    for row in rows:
        file.write(to_json(row.to_dict()) + b"\n")


def write_list(rows: Iterable[Row], file: BinaryIO) -> None:
    before = b"[\n"
    for row in rows:
        file.write(before + to_json(row.to_dict()))
        before = b",\n"
    file.write(b"[]\n" if before == b"[\n" else b"\n]\n")
