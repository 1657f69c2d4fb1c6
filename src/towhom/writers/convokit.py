"""A ConvoKit corpus: a folder in which each thread is a conversation."""

import json
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from towhom.core.errors import TowhomError
from towhom.core.messages import AnalyzedMessage, person_of, zoned
from towhom.core.spill import SpillDatabase
from towhom.writers.atomic import whole_folder
from towhom.writers.permissions import Inputs

_FILES = {"utterances.jsonl", "conversations.json", "speakers.json", "corpus.json", "index.json"}
_CORPUS = {"generator": "towhom"}
_VERSION = 1
"""ConvoKit counts this up each time that it saves a corpus."""


def write(rows: Iterable[AnalyzedMessage], path: Path, inputs: Inputs = ()) -> None:
    """Write a corpus, in ASCII, since ConvoKit opens its files in the system's encoding."""
    with whole_folder(path, _check_replaceable, inputs) as folder, _Trees() as trees:
        _fill(folder, rows, trees)


def _fill(folder: Path, rows: Iterable[AnalyzedMessage], trees: "_Trees") -> None:
    index: dict[str, dict[str, list[str]]] = {
        f"{part}-index": {} for part in ("utterances", "speakers", "conversations", "overall")
    }

    def described(part: str, meta: dict[str, Any]) -> dict[str, Any]:
        for name, value in meta.items():
            types = index[f"{part}-index"].setdefault(name, [])
            if value is not None and str(type(value)) not in types:
                types.append(str(type(value)))
        return {"meta": meta, "vectors": []}

    speakers, comma = {}, ""
    with (
        (folder / "utterances.jsonl").open("w", encoding="ascii", newline="") as utterances,
        (folder / "conversations.json").open("w", encoding="ascii") as conversations,
    ):
        conversations.write("{")
        for row in rows:
            if row.kind != "message":
                continue
            id, thread = _unique(row.channel, row.id), _unique(row.channel, row.thread)
            answered = None if row.reply_to is None else _unique(row.channel, row.reply_to)
            parent = trees.attach(id, thread, answered)
            if parent is None:
                about = described("conversations", {"channel": row.channel, "thread": row.thread})
                conversations.write(f"{comma}{json.dumps(thread)}: {json.dumps(about)}")
                comma = ", "
            speaker = person_of(row).key
            if speaker not in speakers:
                speakers[speaker] = described("speakers", {"name": row.speaker, "bot": row.bot})
            meta = row.to_dict()
            del meta["text"], meta["kind"]
            utterance = {
                "id": id,
                "conversation_id": thread,
                "text": row.text,
                "speaker": speaker,
                "reply-to": parent,
                "timestamp": _timestamp(row),
            }
            utterances.write(json.dumps(utterance | described("utterances", meta)) + "\n")
        conversations.write("}")
    described("overall", _CORPUS)
    whole = {
        "speakers.json": speakers,
        "corpus.json": _CORPUS,
        "index.json": {**index, "version": _VERSION, "vectors": []},
    }
    for name, content in whole.items():
        (folder / name).write_text(json.dumps(content), "ascii")


class _Trees(SpillDatabase):
    """ConvoKit needs each conversation to be one tree. What is in which is kept on disk."""

    def __init__(self) -> None:
        super().__init__(
            "CREATE TABLE members (id TEXT PRIMARY KEY, thread TEXT) WITHOUT ROWID;"
            "CREATE TABLE roots (thread TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID"
        )

    def attach(self, id: str, thread: str, answered: str | None) -> str | None:
        """Add a message, and return `answered` if in its thread, else the root (None for it)."""
        found = (
            self._run("SELECT id FROM members WHERE id = ? AND thread = ?", [answered, thread])
        ).fetchone() or self._run("SELECT id FROM roots WHERE thread = ?", [thread]).fetchone()
        self._run("INSERT INTO members VALUES (?, ?)", [id, thread])
        if found is None:
            self._run("INSERT INTO roots VALUES (?, ?)", [thread, id])
        return None if found is None else str(found[0])


def _unique(channel: str | None, id: str) -> str:
    """Return `channel/id`, with the id's own slashes escaped so that no two pairs clash."""
    id = id.replace("%", "%25").replace("/", "%2F")
    return id if channel is None else f"{channel}/{id}"


def _timestamp(row: AnalyzedMessage) -> int | None:
    return None if row.time is None else math.floor(zoned(row.time).timestamp())


def _check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if path.samefile("."):
        raise TowhomError(f"{path}: the corpus cannot replace the current folder. Name a new one.")
    if path.is_dir():
        names = set(os.listdir(path)) - {".DS_Store"}
        with suppress(OSError, ValueError, LookupError, TypeError):
            if not names or (
                names == _FILES
                and json.loads((path / "corpus.json").read_bytes()) == _CORPUS
                and json.loads((path / "index.json").read_bytes())["version"] == _VERSION
            ):
                return
    raise TowhomError(
        f"{path}: expected a new or empty folder, or a corpus as towhom wrote it, found something "
        "else, which is left as it is. Name another folder."
    )
