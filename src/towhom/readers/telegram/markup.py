"""Read one message of Telegram's HTML export."""

import re
from collections.abc import Iterator
from typing import Any

from towhom.core.provenance import Provenance
from towhom.readers.html import Element, plain_text
from towhom.readers.reactions import with_reactions

_VIA_BOT = re.compile(r" via @\w+$")
_PARENT = re.compile(r"#go_to_message(-?[0-9]{1,15})$")
_EVENT = re.compile(
    r"(.{1,200}?) (created topic|invited|removed|joined|left|pinned|created|changed|converted"
    r"|started|scheduled|scored|took|has set|boosted|added|marked)\b ?(.*)",
    re.DOTALL,
)
_MEDIA = {
    "photo_wrap": "photo",
    "sticker_wrap": "sticker",
    "animated_wrap": "animation",
    "video_file_wrap": "video",
    "media_audio_file": "audio",
    "media_live_location": "location",
    "media_venue": "location",
}
_TITLED = ("sticker", "animation", "video message")


def _parts(element: Element, name: str) -> Iterator[Element]:
    return (inner for inner in element.walk() if inner.has_class(name))


def part(element: Element, name: str) -> Element:
    """Return the first element of a class, or an empty one."""
    return next(_parts(element, name), Element())


def speech_of(message: Element, provenance: Provenance) -> dict[str, Any]:
    """Return a message's fields. Its speaker is empty if it continues the one above."""
    mentions: dict[str, None] = {}

    def replace(element: Element) -> str | None:
        if "ShowMentionName" not in element.get("onclick"):
            return None
        name = plain_text(element).removeprefix("@")
        _note(provenance, name)
        mentions[name] = None
        return f"@{name}"

    body = part(message, "body")
    forward = next((e for e in _parts(body, "forwarded") if e.has_class("body")), None)
    own = Element(children=[child for child in body.children if child is not forward])
    _note(provenance, _name(forward or Element()))
    for picture in _parts(body, "initials"):
        _note(provenance, picture.get("title"))
    media = part(body, "media_wrap")
    written = (e for e in body.walk() if e.has_class("text", "rich_message"))
    text = plain_text(next(written, Element()), replace)
    if not text or part(media, "media_poll").tag:
        text = f"{_placeholder(media)}\n{text}".strip()
    links = (_PARENT.search(link.get("href")) for link in part(body, "reply_to").walk())
    record = {
        "speaker": _name(own),
        "text": text,
        "kind": "event" if part(media, "media_call").tag else "message",
        "reply_to": next((link[1] for link in links if link), None),
        "mentions": None if forward else list(mentions),
    }
    return with_reactions(record, map(_reaction, _parts(body, "reaction")))


def event_of(text: str, provenance: Provenance) -> dict[str, Any]:
    """Return an event's fields. Exports word them in English, whatever the app's language."""
    found = _EVENT.match(text.partition("«")[0])
    actor, verb, rest = found.groups() if found else ("Telegram", "", "")
    if verb in ("invited", "removed"):
        _note(provenance, *re.split(", | and ", rest.removesuffix(" to the voice chat")))
    elif verb == "joined":
        _note(provenance, rest.partition(" from ")[2])
    starts_topic = verb == "created topic"
    return {"speaker": actor, "text": text, "kind": "event", "starts_topic": starts_topic}


def _name(element: Element) -> str:
    """Return the sender's name, without a forward's date or an inline bot."""
    return _VIA_BOT.sub("", plain_text(part(element, "from_name"), _no_details))


def _no_details(element: Element) -> str | None:
    return "" if element.has_class("details") else None


def _note(provenance: Provenance, *names: str) -> None:
    for name in filter(None, names):
        provenance.add_names(name.casefold(), name)


def _reaction(element: Element) -> tuple[str, int]:
    """Return an emoji and its count, which is left out if each person's picture is shown."""
    count = plain_text(part(element, "count"))
    shown = sum(1 for _ in _parts(element, "userpic"))
    return plain_text(part(element, "emoji")), int(count[:9]) if count.isdecimal() else shown or 1


def _placeholder(media: Element) -> str:
    if (poll := part(media, "media_poll")).tag:
        kind = "checklist" if plain_text(part(poll, "details")) == "To-do List" else "poll"
        items = (plain_text(item, _no_details).lstrip("-✓ ") for item in _parts(poll, "answer"))
        return "\n".join([f"[{kind}] {plain_text(part(poll, 'question'))}", *items])
    title = plain_text(part(media, "title"))
    if title.lower() in _TITLED:
        return f"[{title.lower()}]"
    for name in (name for element in media.walk() for name in element.get("class").split()):
        if name in _MEDIA or (name.startswith("media_") and name != "media_wrap"):
            kind = _MEDIA.get(name) or name.removeprefix("media_").replace("_", " ")
            return f"[{kind}] {title}" if name == "media_venue" else f"[{kind}]"
    return "[no text]"
