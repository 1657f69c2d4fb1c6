"""Read the text and mentions of a Graph chatMessage."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from towhom.readers.html import Element, parse_html, plain_text

_QUOTE = "messageReference"
_PLACEHOLDERS = {"forwardedMessageReference": "[forwarded message]", "reference": "[file]"}


class _Graph(Struct, rename="camel"):
    pass


class _Identity(_Graph):
    id: str | None = None
    display_name: str | None = None


class _Party(_Graph):
    user: _Identity | None = None
    application: _Identity | None = None
    device: _Identity | None = None
    tag: _Identity | None = None
    conversation: _Identity | None = None

    @property
    def identity(self) -> _Identity | None:
        return self.user or self.application or self.device


class _Mention(_Graph):
    id: int | None = None
    mentioned: _Party | None = None

    @property
    def target(self) -> str | None:
        """Return the id mentioned, "here" for everyone, or None for a tag of unlisted people."""
        party = self.mentioned or _Party()
        return party.identity.id if party.identity else "here" if party.conversation else None


class _Content(_Graph):
    content_type: str | None = None
    content: str | None = None


class _Channel(_Graph):
    channel_id: str | None = None


class ChatMessage(_Graph):
    id: str | int
    created_date_time: str
    message_type: str = "message"
    sender: _Party | None = field(name="from", default=None)
    body: _Content | None = None
    subject: str | None = None
    attachments: list[_Content] | None = None
    mentions: list[_Mention] | None = None
    reply_to_id: str | int | None = None
    chat_id: str | None = None
    channel_identity: _Channel | None = None
    deleted_date_time: str | None = None
    event_detail: dict[str, Any] | None = None

    @property
    def event_name(self) -> str:
        kind = (self.event_detail or {}).get("@odata.type")
        name = kind.rpartition(".")[2] if isinstance(kind, str) else ""
        return name.removesuffix("EventMessageDetail") or "system event"


def read_text(message: ChatMessage) -> tuple[str, list[str], Any]:
    """Return the text, the ids that it mentions, and the id of the first message it quotes."""
    body, attachments = message.body or _Content(), message.attachments or []
    mentions = {str(mention.id): mention for mention in message.mentions or ()}
    quotes = [_json(each.content) for each in attachments if each.content_type == _QUOTE]
    parents = [quote.get("messageId") for quote in quotes if isinstance(quote, dict)]

    def replace(element: Element) -> str | None:
        kind = element.get("itemtype").lower()
        if element.tag == "at":
            name = plain_text(element).removeprefix("@")
            return name if element.quoted else f"@{name}"
        if element.tag == "blockquote" and kind.endswith("/reply"):  # as older clients quote
            parents.append(element.get("itemid"))
            return "\n"
        if element.tag in ("emoji", "customemoji") or (element.tag == "img" and "emoji" in kind):
            return element.get("alt") + plain_text(element)
        return "" if element.tag == "attachment" else None

    text = (body.content or "").strip()
    if (body.content_type or "").lower() == "html" or text.startswith("<attachment "):
        root = parse_html(text)
        for element in root.walk():
            _join_names(element, mentions)
        text = plain_text(root, replace)
    text = text or "\n".join(
        _placeholder(each) for each in attachments if each.content_type != _QUOTE
    )
    text = text or ("[quote]" if parents else "")
    mentioned = dict.fromkeys(filter(None, (mention.target for mention in mentions.values())))
    text = f"{(message.subject or '').strip()}\n{text}".strip()
    return text, list(mentioned), next(filter(None, parents), None)


def _join_names(parent: Element, mentions: dict[str, _Mention]) -> None:
    """Merge adjacent `<at>` elements for one person, as each word of a name may have its own."""
    kept: list[Element | str] = []
    first, whom = None, None
    for child in parent.children:
        if isinstance(child, Element) and child.tag == "at":
            mention = mentions.get(child.get("id"), _Mention())
            tag = mention.mentioned and mention.mentioned.tag
            target = mention.target or (tag.id if tag else None)
            if first and target and target == whom:
                first.children += [" ", *child.children]
                while kept[-1] is not first:
                    kept.pop()
                continue
            first, whom = child, target
        elif isinstance(child, Element) or child.strip():
            first = None
        kept.append(child)
    parent.children = kept


def _placeholder(attachment: _Content) -> str:
    """Return a card's text, since bots often speak only in cards, or else a placeholder."""
    kind = attachment.content_type or ""
    if ".card." in kind:
        lines = (plain_text(parse_html(text)) for text in _card_texts(_json(attachment.content)))
        return "\n".join(filter(None, lines)) or "[card]"
    return _PLACEHOLDERS.get(kind, "[photo]" if kind.startswith("image") else "[attachment]")


def _card_texts(card: object) -> Iterator[str]:
    waiting = [card]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += reversed(part)
        elif isinstance(part, dict):
            yield from (part[key] for key in ("title", "text") if isinstance(part.get(key), str))
            waiting += [part[key] for key in reversed(part) if key not in ("actions", "buttons")]


def _json(text: str | None) -> object:
    try:
        return json.loads(text or "", strict=False)
    except (ValueError, RecursionError):
        return None
