"""Read a space's `messages.json`, with the `group_info.json` beside it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from towhom.core.errors import Origin
from towhom.core.spill import Spill
from towhom.readers.files.source import PartOfExport, Record, Source
from towhom.readers.google_chat.dates import read_date
from towhom.readers.reactions import with_reactions

_UNNAMED = "Group Chat"
_LINKS = {"drive_metadata": "[file]", "video_call_metadata": "[call]", "url_metadata": "[link]"}


class _Person(Struct):
    name: str = ""
    email: str = ""
    user_type: str = ""


class _Group(Struct):
    name: str = ""
    members: list[_Person] = []


class _Reaction(Struct):
    emoji: dict[str, Any] = {}
    reactor_emails: list[str] = []


class _Version(Struct):
    creator: _Person | None = None
    text: str = ""
    created_date: str = ""
    attached_files: list[dict[str, Any]] = []

    def quoted_as(self, creator: _Person | None) -> int:
        """Return a key for what a quotation repeats of this message, as it gives no id."""
        files = (str(file.get("original_name")) for file in self.attached_files)
        return hash((creator and creator.name, self.text.strip() or tuple(files)))


class _Message(_Version):
    message_id: str = ""
    topic_id: str = ""
    updated_date: str = ""
    message_state: str = ""
    deleted_date: str = ""
    annotations: list[dict[str, Any]] = []
    reactions: list[_Reaction] = []
    previous_message_versions: list[_Version] = []
    quoted_message_metadata: _Version | None = None


def recognise(source: Source) -> float:
    if not source.head.lstrip().startswith("{") or source.has_keys("speaker"):
        return 0
    is_space = source.has_keys("messages", "creator") and (
        source.has_any_key("created_date", "updated_date")
        and source.has_any_key("topic_id", "user_type")
    )
    return 2 if is_space or _is_list_of_people(source) else 0


def _is_list_of_people(source: Source) -> bool:
    has_people = source.has_keys("user_type") and source.has_any_key("members", "membership_info")
    return has_people and not source.has_any_key("messages", "text")


def read(source: Source) -> Iterator[Record]:
    if _is_list_of_people(source):
        raise PartOfExport(
            f"{source.name}: expected messages, found Google Chat's list of people. "
            "Name the export's folder, or a messages.json."
        )
    topics, quoted, space = Counter[str](), dict[int, str | None](), ""
    with Spill[tuple[Origin, str, _Message]]() as spill:  # later messages show what is a thread
        cursor = source.json()
        for origin, item in (i for _ in cursor.documents() for i in cursor.listed("messages", {})):
            if (message := source.convert(origin, item, _Message)) is None:
                continue
            topic = message.topic_id
            topics[topic] += 1
            if "/" in message.message_id:
                space = message.message_id.partition("/")[0]
            if quote := message.quoted_message_metadata:
                quoted[quote.quoted_as(quote.creator)] = None
            own = message.message_id.rpartition("/")[2] or _number(topic, topics[topic])
            spill.put((origin, own if topic in (own, "") else f"{topic}.{own}", message))
        channel = _channel(space, source)
        for origin, id, message in spill:
            if message.deleted_date or message.message_state == "DELETED":
                source.exports.deleted.add((channel, id))
                source.reading.tally.blanks += 1
                continue
            try:
                record = _record(message, source)
            except ValueError as problem:
                source.reading.reject(origin, problem)
                continue
            quote, topic = message.quoted_message_metadata, message.topic_id
            record["reply_to"] = quote and quoted[quote.quoted_as(quote.creator)]
            record["thread_root"] = topic if id != topic or topics[topic] > 1 else None
            for version in (message, *message.previous_message_versions):
                if (key := version.quoted_as(message.creator)) in quoted:
                    quoted[key] = id
            yield origin, record | {"id": id, "channel": channel}


def _number(topic: str, count: int) -> str:
    """Return an id for a message of an older export, which has none."""
    return topic if topic and count == 1 else str(count)


def _channel(space: str, source: Source) -> str:
    folder = Path(source.name).absolute().parent
    group = source.beside("group_info.json", _group) or _Group()
    for member in group.members:
        _note(member, source)
    is_named = group.name not in ("", _UNNAMED)
    is_space = is_named or (not group.members and folder.name.startswith("Space "))
    title = group.name if is_named else ", ".join(member.name for member in group.members)
    is_takeout = folder.name.startswith(("Space ", "DM "))
    key = space or (folder.name.partition(" ")[2] if is_takeout else source.name)
    is_private = not is_space or folder.name.startswith("DM ")
    return source.exports.channel_for(key, title, ("google chat", is_private))


def _group(source: Source) -> _Group | None:
    return source.convert(source.at(1), source.json().value(), _Group)


def _note(person: _Person | None, source: Source) -> None:
    if person and (key := person.email.lower() or person.name.casefold()):
        source.reading.provenance.add_names(key, person.name)


def _record(message: _Message, source: Source) -> dict[str, Any]:
    creator, quote = message.creator or _Person(), message.quoted_message_metadata
    _note(quote.creator if quote else None, source)
    dates = (version.created_date for version in (message, *message.previous_message_versions))
    kinds = [key for annotation in message.annotations for key in annotation]
    is_event = not message.text and "gsuite_integration_metadata" in kinds  # a call or a task
    placeholders = (_LINKS[kind] for kind in kinds if kind in _LINKS)
    placeholder = "[file]" if message.attached_files else next(placeholders, "[no text]")
    record = {
        "speaker": creator.name,
        "speaker_id": creator.email.lower() or None,
        "text": message.text or ("call or task" if is_event else placeholder),
        "time": read_date(next(filter(None, dates), message.updated_date)),
        "kind": "event" if is_event else "message",
        "bot": creator.user_type.lower() == "bot",
    }
    counts = (
        (r.emoji.get("unicode", ":custom:"), len(r.reactor_emails)) for r in message.reactions
    )
    return with_reactions(record, counts)
