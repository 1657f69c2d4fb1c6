"""Convert the values of typed columns to the plain ones that JSON has."""

import base64
import math
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from towhom.core.errors import excerpt
from towhom.readers.limits import MAX_NESTING, TOO_DEEP

_KEYS = ("id", "channel", "speaker", "speaker_id", "reply_to", "thread_root", "mentions")
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_PLAIN = frozenset((str, int, bool, type(None)))
_EXACT_FLOATS = 2**53


def as_json(value: Any, depth: int = 1) -> Any:
    """Convert an unknown column's value. Bytes become Base64, and other types not in JSON text."""
    if type(value) in _PLAIN:
        return value
    value = _native(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, (Mapping, *_LISTS)):
        return str(value)
    if depth >= MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, Mapping):
        return {str(key): as_json(item, depth + 1) for key, item in value.items()}
    return [as_json(item, depth + 1) for item in value]


def as_field(value: Any, field: str) -> Any:
    """Convert the value of one of towhom's fields. A missing text becomes an empty one."""
    if type(value) is str or (type(value) in _PLAIN and field != "text"):
        return value
    value = _native(value)
    if field == "mentions" and isinstance(value, _LISTS):
        return [_single(_native(item), field) for item in value]
    value = _single(value, field)
    if field == "text" and (value is None or isinstance(value, int | float)):
        return "" if value is None else str(value)
    return value


def _single(value: Any, field: str) -> Any:
    if isinstance(value, bytes):  # some programs do not mark their strings as text
        try:
            return value.decode()
        except UnicodeDecodeError:
            if field in _KEYS:
                return value.hex()
            raise ValueError(
                f"expected '{field}' to be UTF-8 text, found {excerpt(value)}. Decode it first."
            ) from None
    if isinstance(value, float) and field in _KEYS and abs(value) >= _EXACT_FLOATS:
        raise ValueError(
            f"expected '{field}' to be exact, found the float {value!r}, which has lost its last "
            "digits. Load the column from its source again, as strings."
        )
    if isinstance(value, Decimal):
        return f"{value.to_integral_value() if value == value.to_integral_value() else value:f}"
    if isinstance(value, float) or (field == "time" and isinstance(value, datetime)):
        return value
    return as_json(value)


def _native(value: Any) -> Any:
    """Convert NumPy's types to Python's, and each kind of missing value to None."""
    if type(value) in _PLAIN or type(value) in (list, datetime):
        return value
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Decimal):
        return value if value.is_finite() else None
    if isinstance(value, timedelta):
        return value.total_seconds()
    return bytes(value) if isinstance(value, bytearray | memoryview) else value
