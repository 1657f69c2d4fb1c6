"""JSON Lines, and a JSON list."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO, Protocol

import msgspec

from towhom.core.messages import AnalyzedMessage

_encode = msgspec.json.Encoder().encode
# JSON allows these as they are, but they can steer a terminal, or end a line for some readers.
_RISKY = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")
# How an AnalyzedMessage ends if it has none of the fields that `to_dict` rewrites or leaves out.
_PLAIN_END = (
    b',"reply_candidates":null,"extra":{},"reply_to_missing":null,'
    b'"intent":null,"intent_probability":null,"intent_ranking":null,"slots":null}'
)


class Row(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def to_json(value: object) -> bytes:
    data = _encode(value)
    if data.isascii() and 0x7F not in data:
        return data
    return _RISKY.sub(lambda sign: b"\\u%04x" % ord(sign[0].decode()), data)


def _row_to_json(row: Row) -> bytes:
    """Encode a row, if possible without `to_dict`, which would double the time."""
    is_plain = type(row) is AnalyzedMessage and not (
        row.extra or row.reply_candidates or row.intent
    )
    if is_plain and (data := to_json(row)).endswith(_PLAIN_END):
        return data[: -len(_PLAIN_END)] + b',"reply_to_missing":null}'
    return to_json(row.to_dict())


def write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    for row in rows:
        file.write(_row_to_json(row) + b"\n")


def write_list(rows: Iterable[Row], file: BinaryIO) -> None:
    before = b"[\n"
    for row in rows:
        file.write(before + _row_to_json(row))
        before = b",\n"
    file.write(b"[]\n" if before == b"[\n" else b"\n]\n")
