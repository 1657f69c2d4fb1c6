"""Read the text and mentions of a Matrix message, which any client may have written."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from towhom.readers.html import Element, parse_html, plain_text

_PLACEHOLDERS = {
    "m.image": "[photo]",
    "m.video": "[video]",
    "m.audio": "[audio]",
    "m.file": "[file]",
    "m.location": "[location]",
}
_FALLBACK = re.compile(r"\A> (?:\* )?<@[^\n]*+(?:\n>[^\n]*+)*+")
_PILL = re.compile(r"(?:https?://matrix\.to/#/@|matrix:u/)([^?\s]+)")
_EVENT_LINK = re.compile(r"https?://matrix\.to/#/[!#][^/]+/\$")
_EVERYONE = re.compile(r"(?<!\w)@room\b")
_MAX_MENTIONS = 1000

NameOf = Callable[[str], str | None]


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = dig(value, *keys)
    return found.strip() if isinstance(found, str) else ""


def read_text(content: dict[str, Any], is_reply: bool, name_of: NameOf) -> tuple[str, list[str]]:
    kind, body = text_at(content, "msgtype"), text_at(content, "body")
    is_named_place = kind == "m.location" and "geo:" not in body
    if kind in _PLACEHOLDERS and text_at(content, "filename") in ("", body) and not is_named_place:
        return _PLACEHOLDERS[kind], []  # the body is a caption only if it is not the file's name
    is_html = content.get("format") == "org.matrix.custom.html"
    text, pills = _formatted(
        text_at(content, "formatted_body") if is_html else "", is_reply, name_of
    )
    text = text or (_FALLBACK.sub("", body).strip() if is_reply else body)
    mentions = pills + _listed(content.get("m.mentions"), text, is_reply, name_of)
    if prefix := "/me" if kind == "m.emote" else _PLACEHOLDERS.get(kind):
        text = f"{prefix} {text}".strip()
    return text, list(dict.fromkeys(mentions))[:_MAX_MENTIONS]


def poll(content: dict[str, Any]) -> str:
    start = content.get("org.matrix.msc3381.poll.start") or content.get("m.poll")
    answers = dig(start, "answers")
    parts = [dig(start, "question"), *(answers if isinstance(answers, list) else ())]
    return ("[poll] " + "\n".join(filter(None, map(_poll_text, parts)))).strip()


def _poll_text(part: object) -> str:
    forms = dig(part, "m.text")
    text = text_at(forms[0] if isinstance(forms, list) and forms else part, "body")
    return text or text_at(part, "org.matrix.msc1767.text")


def _formatted(markup: str, is_reply: bool, name_of: NameOf) -> tuple[str, list[str]]:
    pills = []

    def replace(element: Element) -> str | None:
        if element.tag == "mx-reply" or (is_reply and _is_fallback(element)):
            return ""
        if element.tag == "img" and "data-mx-emoticon" in element.attributes:
            return element.get("alt")
        if element.tag != "a" or not (pill := _PILL.match(unquote(element.get("href")))):
            return None
        user = f"@{pill[1]}"
        name = (name_of(user) or plain_text(element) or user).removeprefix("@")
        if element.quoted:
            return name
        pills.append(user)
        return f"@{name}"

    return plain_text(parse_html(markup), replace) if markup else "", pills


def _is_fallback(element: Element) -> bool:
    """Return whether this quotes the parent, as some clients do without `<mx-reply>`."""
    if element.tag != "blockquote" or element.quoted:
        return False
    return any(_EVENT_LINK.match(unquote(part.get("href"))) for part in element.walk())


def _listed(listed: object, text: str, is_reply: bool, name_of: NameOf) -> list[str]:
    """Return whom `m.mentions` lists. A reply copies its parent's, so keep those in its text."""
    users = dig(listed, "user_ids")
    users = users[:_MAX_MENTIONS] if isinstance(users, list) else []
    found = [user for user in users if isinstance(user, str)]
    if is_reply:
        found = [user for user in found if _is_named(text, user, name_of(user))]
    is_stated, is_written = dig(listed, "room") is True, bool(_EVERYONE.search(text))
    if (is_stated and (is_written or not is_reply)) or (listed is None and is_written):
        found.append("here")
    return found


def _is_named(text: str, *names: str | None) -> bool:
    return any(
        name and name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        for name in names
    )
