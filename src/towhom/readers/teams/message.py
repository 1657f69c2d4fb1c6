"""Read the text and mentions of a Graph chatMessage."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from towhom.core.text import quoted
from towhom.readers.html import Element, parse_html, plain_text

_QUOTE, _FORWARD = "messageReference", "forwardedMessageReference"
_CONTROLS = ("actions", "buttons", "potentialAction", "selectAction", "tap", "choices", "msteams")
_LINK = re.compile(r"https?://\S+")
_PLACEHOLDERS = {_FORWARD: "[forwarded message]", "reference": "[file]"}
_OLD_REACTIONS = {
    "like": "👍", "heart": "❤️", "laugh": "😆", "surprised": "😮", "sad": "🙁", "angry": "😠",
}  # fmt: skip
_CARD_KEYS = (
    "title", "subtitle", "activityTitle", "activitySubtitle", "activityText", "text", "value",
)  # fmt: skip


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


class _Reaction(_Graph):
    reaction_type: str | None = None
    display_name: str | None = None

    @property
    def emoji(self) -> str | None:
        if self.reaction_type == "custom":
            return f":{self.display_name or 'custom_emoji'}:"
        return _OLD_REACTIONS.get(self.reaction_type or "", self.reaction_type)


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
    last_modified_date_time: str | None = None
    last_edited_date_time: str | None = None
    reactions: list[_Reaction] | None = None

    @property
    def is_event(self) -> bool:
        is_marked = self.body is not None and self.body.content == "<systemEventMessage/>"
        return self.message_type != "message" or bool(self.event_detail) or is_marked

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
    shown = [each for each in attachments if each.content_type != _QUOTE]
    if text:
        text = "\n".join(filter(None, [text, *(_words_beside(each, text) for each in shown)]))
    else:
        text = "\n".join(_words(each) or _placeholder(each) for each in shown)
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


def _words(attachment: _Content) -> str:
    """Return the text of a card or of a forwarded message."""
    kind, content = attachment.content_type or "", _json(attachment.content)
    texts = list(_card_texts(content)) if ".card." in kind else []
    if kind == _FORWARD and isinstance(content, dict):
        texts = [str(content.get("originalMessageContent") or "")]
    return "\n".join(filter(None, (plain_text(parse_html(text)) for text in texts)))


def _words_beside(attachment: _Content, text: str) -> str:
    """Return what an attachment adds to a text. The preview of a link in it adds nothing."""
    words, content = _words(attachment), attachment.content or ""
    if attachment.content_type == _FORWARD:
        return words and quoted(words)
    is_preview = "thumbnail" in (attachment.content_type or "") and any(
        link in content for link in _LINK.findall(text)[:20]
    )
    return "" if is_preview or words in text else words


def _placeholder(attachment: _Content) -> str:
    kind = attachment.content_type or ""
    if ".card." in kind:
        return "[card]"
    return _PLACEHOLDERS.get(kind, "[photo]" if kind.startswith("image") else "[attachment]")


def _card_texts(card: object) -> Iterator[str]:
    waiting = [card]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += reversed(part)
        elif isinstance(part, dict):
            keys = ("name", *_CARD_KEYS) if "value" in part else _CARD_KEYS
            texts = [part[key] for key in keys if isinstance(part.get(key), str)]
            yield from [": ".join(texts)] if "value" in part else texts
            waiting += [part[key] for key in reversed(part) if key not in _CONTROLS]


def _json(text: str | None) -> object:
    try:
        return json.loads(text or "", strict=False)
    except (ValueError, RecursionError):
        return None
