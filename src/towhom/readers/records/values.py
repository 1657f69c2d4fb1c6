"""Check the value of each of a record's fields, and convert it to the field's type."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from towhom.core.errors import excerpt
from towhom.core.messages import Kind
from towhom.core.text import whole_characters
from towhom.readers.limits import MAX_NESTING, MAX_RECORD, TOO_DEEP, TOO_LONG

_TRUTH = {"true": True, "yes": True, "y": True, "1": True}
_TRUTH |= {"false": False, "no": False, "n": False, "0": False, "": False}
_MAX_BITS = 9966
MAX_KEY = _MAX_MENTIONS = 1000


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float | datetime) and value != value)  # NaN, NaT


def text_of(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(
            f"expected 'text' to be a string, found {excerpt(value)}. "
            'Put it in quotes; a message without words is "".'
        )
    if len(value) > MAX_RECORD:
        raise ValueError(TOO_LONG)
    return whole_characters(value)


def key_of(value: Any, field: str) -> Any:
    """Return an id or a name as a string. A table with gaps turns the id 12 into 12.0."""
    if isinstance(value, str):
        if len(value) > MAX_KEY:
            raise ValueError(
                f"expected '{field}' to be at most {MAX_KEY:,} characters, "
                f"found {len(value):,}. Shorten it."
            )
        return whole_characters(value.strip()) or None
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return str(value)
    raise ValueError(
        f"expected '{field}' to be a string or a number, found {excerpt(value)}. "
        f"Give it one plain value, or take the field from elsewhere with --column {field}=NAME."
    )


def _kind(value: object, _: str) -> Kind:
    kind = str(value).strip().lower()
    if kind not in ("message", "event"):
        raise ValueError(
            f"expected 'kind' to be 'message' or 'event', found {excerpt(value)}. "
            "Correct it or, if the field means something else, pass it through with --column kind="
        )
    return "event" if kind == "event" else "message"


def _truth(value: object, field: str) -> bool:
    truth = _TRUTH.get(str(value).strip().lower().removesuffix(".0"))
    if truth is None:
        raise ValueError(
            f"expected '{field}' to be true or false, found {excerpt(value)}. Correct it or, "
            f"if the field means something else, pass it through with --column {field}="
        )
    return truth


def _mentions(value: Any, field: str) -> tuple[str, ...]:
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith('["') else _split(value)
        except (ValueError, RecursionError):
            value = _split(value)
    if not isinstance(value, list | tuple):
        value = [value]
    if len(value) > _MAX_MENTIONS:
        raise ValueError(f"expected at most {_MAX_MENTIONS:,} mentions, found more. Remove some.")
    return tuple(key_of(item, field) for item in value if not is_missing(item))


def _split(cell: str) -> list[str]:
    """Split a list in a table's cell: `Ana, Bo`, `Ana; Bo` or `['Ana', 'Bo']`."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1]
    return [item.strip(" '\"") for item in re.split("[,;]", cell)]


CONVERTERS: dict[str, Callable[[Any, str], Any]] = {
    "kind": _kind,
    "bot": _truth,
    "mentions": _mentions,
}


def checked_extra(value: Any, depth: int = 1) -> Any:
    """Check that an unknown field's value can be written out, and return it."""
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, int) and value.bit_length() > _MAX_BITS:
        raise ValueError("expected a number of at most 3,000 digits, found more. Put it in quotes.")
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list):
        return [checked_extra(item, depth + 1) for item in value]
    return {checked_extra(key): checked_extra(item, depth + 1) for key, item in value.items()}
