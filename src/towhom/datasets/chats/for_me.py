"""Labels of whether a message is for a bot: a `for_me` field, or an `expect.json` beside a chat."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from towhom.core.errors import ChatFormatError, TowhomError, excerpt
from towhom.core.messages import PARENT_AUTHOR, Message
from towhom.datasets.chats import Paths, as_list, read_entries, stated
from towhom.datasets.chats.chat import LabelledChat
from towhom.names.me import Me
from towhom.readers import open_source, read
from towhom.readers.files.paths import Input, find_inputs
from towhom.readers.reading import Reading
from towhom.readers.records.fields import plain

_EXPECTED = "expect.json"
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False, "unsure": None, "": None}


class BotChat(NamedTuple):
    name: str
    messages: list[Message]
    me: Me
    for_me: dict[int, bool]
    """By position, for the messages that are labelled."""


class _Case(msgspec.Struct):
    input: str = ""
    me: str | list[str] = []
    for_me: dict[str, Any] = {}


def read_bot_chats(
    paths: Paths, reading: Reading, me: Sequence[str] = ()
) -> tuple[list[BotChat], list[LabelledChat]]:
    """Return the chats with `for_me` labels, and the others. `me` is the bot's name by default."""
    inputs = find_inputs(as_list(paths))
    cases = {path: None for entry in inputs if (path := _case_of(entry))}
    found = [chat for path in cases for chat in _read_case(path, reading, me)]
    others, channels = read_entries([e for e in inputs if not _case_of(e)], reading)
    for name, messages in channels.items():
        fields = [{plain(key): value for key, value in m.extra.items()} for m in messages]
        labels = {m.id: f.get("forme") for m, f in zip(messages, fields, strict=True)}
        if any(label is not None for label in labels.values()):
            names = next((f["me"] for f in fields if f.get("me")), ())
            found.append(_bot_chat(name, messages, names or me, labels))
        else:
            others.append(stated.label(name, messages))
    return found, others


def _case_of(entry: Input) -> Path | None:
    path = entry.path and entry.path.with_name(_EXPECTED)
    return path if path and path.is_file() else None


def _read_case(path: Path, reading: Reading, me: Sequence[str]) -> Iterator[BotChat]:
    with open_source(Input(path), reading) as source:
        try:
            case = msgspec.json.decode("".join(source.chunks()), type=_Case)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise ChatFormatError(
                f"{path}: expected an object with 'input', 'me' and 'for_me' ({error}). Repair it."
            ) from None
    if case.for_me:
        messages = list(read(path.parent / case.input, reading))
        if unknown := case.for_me.keys() - {message.id for message in messages}:
            raise ChatFormatError(
                f"{path}: expected ids of {case.input}, found {excerpt(min(unknown))}. Correct it."
            )
        yield _bot_chat(str(path.parent), messages, case.me or me, case.for_me)


def _bot_chat(name: str, messages: list[Message], names: Any, labels: dict[str, Any]) -> BotChat:
    try:
        me = Me(names).after(messages)
    except TowhomError as error:
        raise ChatFormatError(f"{name}: {error} Use a 'me' field, or --me.") from None
    for_me = {}
    for position, message in enumerate(messages):
        label = labels.get(message.id)
        word = "" if label is None else str(label).strip().lower()
        if word not in _ANSWERS:
            raise ChatFormatError(
                f"{message.origin}: expected 'for_me' to be yes or no, found {excerpt(label)}. "
                "Correct it, or leave it out."
            )
        if (answer := _ANSWERS[word]) is not None:
            for_me[position] = answer
    return BotChat(name, list(map(_without_labels, messages)), me, for_me)


def _without_labels(message: Message) -> Message:
    return replace(message, extra={k: v for k, v in message.extra.items() if k in PARENT_AUTHOR})
