"""Checks a record, a dict from any reader, and makes a Message of it."""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.core.messages import MESSAGE_FIELDS, Kind, Message
from towhom.core.text import whole_characters
from towhom.readers.files.source import TOO_LONG
from towhom.readers.reading import MAX_NESTING, MAX_RECORD, Reading
from towhom.readers.records.fields import DATE_NAMES, OUTPUT_FIELDS, match_fields, plain, rivalry
from towhom.readers.records.times import EitherDate, TimeReader

Record = tuple[Origin, Any]
TOO_DEEP = f"expected at most {MAX_NESTING} levels of nesting, found more. Flatten or remove it."

_COLUMN_OFFER = re.compile(r"(?:, or (?:name|take) the field| or, if the field)[^'\"]*--column.*")
_TRUTH = {"true": True, "yes": True, "y": True, "1": True}
_TRUTH |= {"false": False, "no": False, "n": False, "0": False, "": False}
_MOST_BITS = 9966
_LONGEST_KEY = _MOST_MENTIONS = _MOST_KEPT_KEYS = 1000


class _Layout(NamedTuple):
    """What each key of a record is for. Most files have only a few layouts."""

    fields: list[tuple[str, Any]]
    extras: list[tuple[str, Any]]
    date_key: Any
    source_key: Any
    missing_key: Any


class RecordReader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._layouts: dict[tuple[Any, ...], _Layout] = {}
        self.fields_seen: set[str] = set()

    def read(
        self, record: Any, origin: Origin, times: TimeReader
    ) -> tuple[Message, EitherDate | None]:
        """The message and, if its date can be read two ways, both readings. Or a ValueError."""
        if type(record) is not dict and not isinstance(record, Mapping):
            raise ValueError(
                f"expected an object with 'speaker' and 'text', found {excerpt(record)}. "
                'Write each message like {"speaker": "Ana", "text": "hello"}.'
            )
        keys = tuple(record)
        if (layout := self._layouts.get(keys)) is None:
            if len(self._layouts) > 256:
                self._layouts.clear()
            layout = _lay_out(record, self._reading, origin)
            self.fields_seen.update(field for field, _ in layout.fields)
            if len(keys) <= _MOST_KEPT_KEYS:
                self._layouts[keys] = layout
        return _to_message(record, layout, times, origin)

    def read_alone(self, record: Any, origin: Origin, times: TimeReader) -> Message:
        """A live message, which cannot wait for a later date to settle its own."""
        try:
            message, either = self.read(record, origin, times)
        except ValueError as problem:
            raise ChatFormatError(f"{origin}: {without_options(problem)}") from None
        if either is not None:
            message.time, *others = set(either.usual.values())
            if others:
                raise ChatFormatError(
                    f"{origin}: expected a time whose day and month are clear, found "
                    f"{excerpt(either.written)}. Write it like 2024-03-14T17:05:09Z."
                )
        return message


def to_messages(
    records: Iterable[Record], reading: Reading, times: TimeReader
) -> Iterator[tuple[Message, EitherDate | None]]:
    """Each good record's message and, if its date can be read two ways, both readings."""
    reader, unread = RecordReader(reading), reading.unread
    for origin, record in records:
        try:
            result = reader.read(record, origin, times)
        except ValueError as problem:
            reading.reject(origin, problem)
        else:
            result[0].unread_before, unread = reading.unread - unread, reading.unread
            yield result
    for field, name in reading.columns.items() if reader.fields_seen else ():
        if name and field not in reader.fields_seen:
            reading.warn(
                name, f"No message has {excerpt(name)}, which --column names as the {field}."
            )


def may_be_a_message(record: object, reading: Reading) -> bool:
    """False for the other JSON that lies beside chats, such as lists of users."""
    if not isinstance(record, Mapping):
        return False
    if "message_ids" in record and "speakers" in record:  # a piece that `towhom chunks` wrote
        return False
    found = match_fields([str(key) for key in record], reading.columns)
    return "text" in found or found.get("speaker") == "speaker"


def _lay_out(record: Mapping[Any, Any], reading: Reading, origin: Origin) -> _Layout:
    names = {whole_characters(str(key)): key for key in record}
    nested = [  # such as a "user" that is a whole profile
        name
        for name, key in names.items()
        if isinstance(record[key], dict | list) and plain(name) not in _INPUT_NAMES
        if plain(name) not in map(plain, reading.columns.values())
    ]
    flat = [name for name in names if name not in nested]
    found = match_fields(flat, reading.columns)
    if "text" not in found or not ("speaker" in found or "speaker_id" in found):
        missing = [field for field in ("speaker", "text") if field not in found]
        wanted = " and ".join(repr(reading.columns.get(field, field)) for field in missing)
        options = " ".join(f"--column {field}=NAME" for field in missing)
        fix = f"Add what is missing, or name the field that holds it: {options}"
        if "messages" in names:
            fix = "Give the list under 'messages' by itself."
        raise ValueError(f"expected {wanted}, found the fields {excerpt(list(names), 200)}. {fix}")
    if problem := rivalry(flat, found, reading.columns):
        raise ValueError(problem)
    for field, name in match_fields(nested, reading.columns).items():
        if field not in found:
            reading.warn(
                field,
                f"{origin}: the field {excerpt(name)} is passed through unread, since it holds "
                f"more than one value. If it gives the {field}, put that in '{field}'.",
            )
    ours = {plain(name): name for name in names if plain(name) in _OUTPUT_NAMES}
    dates = (names[n] for n in flat if plain(n) in DATE_NAMES and n != found.get("time"))
    extras = passed_through([name for name in names if name not in found.values()])
    return _Layout(
        [(field, names[found[field]]) for field in _READING_ORDER if field in found],
        [(free, names[name]) for name, free in extras.items()],
        next(dates, None),
        names[ours["replysource"]] if "replysource" in ours else None,
        names[ours["replytomissing"]] if "replytomissing" in ours else None,
    )


_INPUT_NAMES = frozenset(map(plain, MESSAGE_FIELDS))
_OUTPUT_NAMES = frozenset(map(plain, OUTPUT_FIELDS))
_RESERVED = frozenset(MESSAGE_FIELDS + OUTPUT_FIELDS)
_KEYS = frozenset(["id", "channel", "speaker", "speaker_id", "thread_root", "reply_to"])
_READING_ORDER = ("kind", *(field for field in MESSAGE_FIELDS if field != "kind"))


def passed_through(unknown: list[str]) -> dict[str, str]:
    """Each field's name in the output. In towhom's own output, its answers are left out."""
    plains = set(map(plain, unknown))  # a page's download has `reply_source` and no other answer
    ours = _OUTPUT_NAMES if "addresseesource" in plains else {"replysource"}
    answers = {name for name in unknown if plain(name) in ours or name in OUTPUT_FIELDS}
    kept = dict.fromkeys(n for n in unknown if not ("replysource" in plains and n in answers))
    return {name: _free_name(name, _RESERVED, kept) for name in kept}


def set_aside(extra: dict[str, Any], added: Container[str], sign: str) -> dict[str, Any]:
    """The input's own fields, renamed where they clash with those to be `added`.

    If it has the field `sign`, they are towhom's earlier answers, and are dropped.
    """
    if sign in extra:
        return {name: value for name, value in extra.items() if name not in added}
    return {_free_name(name, added, extra): value for name, value in extra.items()}


def _free_name(name: str, reserved: Container[str], taken: Container[str]) -> str:
    """An unknown field must not overwrite one of the output's own."""
    free = name
    while free in reserved or (free != name and free in taken):
        free = f"input_{free}"
    return free


def _to_message(
    record: Mapping[Any, Any], layout: _Layout, times: TimeReader, origin: Origin
) -> tuple[Message, EitherDate | None]:
    message = Message("", "", origin=origin)
    either = None
    for field, key in layout.fields:
        value = record[key]
        is_plain = type(value) is str and value.isascii() and len(value) <= _LONGEST_KEY
        if is_plain and field == "text":
            message.text = value
        elif is_plain and field in _KEYS:
            if value := value.strip():
                setattr(message, field, value)
        elif field == "text":
            message.text = "" if value is None else text_of(value)
        elif _is_missing(value):
            continue
        elif field != "time":
            setattr(message, field, _READERS.get(field, key_of)(value, field))
        else:
            value = (
                value if layout.date_key is None else times.dated(value, record[layout.date_key])
            )
            if isinstance(moment := times.read(value, message.channel), datetime):
                message.time = moment
            else:
                either = moment
    message.speaker = message.speaker or message.speaker_id or ""
    if not message.speaker and message.kind == "message":
        raise ValueError("expected a speaker, found none. Fill in the speaker's name.")
    if layout.extras:
        message.extra = {name: checked_extra(record[key]) for name, key in layout.extras}
    if layout.source_key is not None:
        source = str(record[layout.source_key]).strip().lower()
        message.corrected = source == "user"
        if source == "model":  # an earlier guess is not something that the platform stated
            message.reply_to = None
        elif not message.reply_to and not _is_missing(missing := record.get(layout.missing_key)):
            message.reply_to = key_of(missing, "reply_to_missing")
    return message, either


def without_options(problem: ValueError) -> str:
    """For those who have no `--column`. Each message here offers it last, after its first fix."""
    return _COLUMN_OFFER.sub(".", str(problem))


def json_problem(error: ValueError) -> str:
    """Why `json` refused a text, in a few words."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting").lower()
    return "a number is too long"


def _is_missing(value: Any) -> bool:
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
    """An id or a name. A table with gaps turns the id 12 into 12.0."""
    if isinstance(value, str):
        if len(value) > _LONGEST_KEY:
            raise ValueError(
                f"expected '{field}' to be at most {_LONGEST_KEY:,} characters, "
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
    if len(value) > _MOST_MENTIONS:
        raise ValueError(f"expected at most {_MOST_MENTIONS:,} mentions, found more. Remove some.")
    return tuple(key_of(item, field) for item in value if not _is_missing(item))


def _split(cell: str) -> list[str]:
    """A list in a table's cell: `Ana, Bo`, `Ana; Bo` or `['Ana', 'Bo']`."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1]
    return [item.strip(" '\"") for item in re.split("[,;]", cell)]


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "kind": _kind,
    "bot": _truth,
    "mentions": _mentions,
}


def checked_extra(value: Any, depth: int = 1) -> Any:
    """An unknown field's value, made sure to be writable."""
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise ValueError("expected a number of at most 3,000 digits, found more. Put it in quotes.")
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list):
        return [checked_extra(item, depth + 1) for item in value]
    return {checked_extra(key): checked_extra(item, depth + 1) for key, item in value.items()}
