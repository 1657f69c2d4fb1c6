"""An IRC log with a `NAME.annotation.txt` beside it (Kummerfeld et al. 2019).

Each annotation is two line numbers, counted from 0; the larger is the reply.
"""

import glob
import re
from pathlib import Path

from towhom.core.errors import ChatFormatError, excerpt
from towhom.core.messages import Message
from towhom.datasets.chats.chat import LabelledChat, connected_threads
from towhom.readers import open_source, read
from towhom.readers.files.paths import Input
from towhom.readers.reading import Reading

_ANNOTATION = ".annotation.txt"
_LOGS = (".ascii.txt", ".raw.txt", ".txt", ".log")  # in order of preference
_LINK = re.compile(r"\s*(?:[^\s:]*:)?(\d{1,9})\s+(\d{1,9})(?:\s|$)")  # a log's name may come first


def _sibling(path: Path, suffix: str) -> Path:
    own = next((s for s in (_ANNOTATION, *_LOGS) if path.name.endswith(s)), path.suffix)
    return path.with_name(path.name.removesuffix(own) + suffix)


def recognise(entry: Input) -> bool:
    return entry.path is not None and _sibling(entry.path, _ANNOTATION).is_file()


def one_per_log(inputs: list[Input]) -> list[Input]:
    """Keep one input for each log, in place of its annotation and its other copies."""
    logs: dict[Path | None, Input] = {}
    for entry in inputs:
        key = entry.path
        if entry.path and entry.path.name.endswith((_ANNOTATION, *_LOGS)) and recognise(entry):
            key = _sibling(entry.path, _ANNOTATION)
            if entry.in_folder or entry.path == key or key in logs:
                found = (p for suffix in _LOGS if (p := _sibling(key, suffix)).is_file())
                if (log := next(found, None)) is None:
                    raise ChatFormatError(
                        f"{key}: expected its log beside it, found none. "
                        f"Name the log {_sibling(key, _LOGS[0]).name}."
                    )
                entry = Input(log)
        logs[key] = entry
    return list(logs.values())


def _read_links(path: Path, messages: list[Message], reading: Reading) -> dict[int, list[int]]:
    positions = {message.origin.number - 1: n for n, message in enumerate(messages)}
    links: dict[int, set[int]] = {}
    with open_source(Input(path), reading) as source:
        for number, line in source.lines():
            if not line.strip():
                continue
            link = _LINK.match(line)
            if not link or not all(int(end) in positions for end in link.groups()):
                reading.reject(
                    source.at(number),
                    f"expected two line numbers of the log, from 0 to {max(positions)}, "
                    f"found {excerpt(line.strip())}. Correct the link.",
                )
                continue
            parent, reply = sorted(positions[int(end)] for end in link.groups())
            links.setdefault(reply, set()).add(parent)
    return {reply: sorted(links[reply]) for reply in sorted(links)}


def read_chat(entry: Input, reading: Reading) -> list[LabelledChat]:
    assert entry.path is not None
    messages = list(read(entry.path, reading))
    links = _read_links(_sibling(entry.path, _ANNOTATION), messages, reading)
    return [LabelledChat(entry.name, messages, links=links, threads=connected_threads(links))]


def read_annotators(
    chat: LabelledChat, folder: Path, reading: Reading
) -> list[dict[int, list[int]]]:
    """Read each annotator's links for a log, from files named `NAME.annotation.WHO.txt`."""
    pattern = glob.escape(_sibling(Path(chat.name), ".annotation.").name) + "*.txt"
    return [_read_links(path, chat.messages, reading) for path in sorted(folder.glob(pattern))]
