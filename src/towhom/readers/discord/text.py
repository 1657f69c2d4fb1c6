"""Turn Discord's markup into plain text, and find who is named in it."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

NO_TEXT = "[no text]"

_MARKUP = re.compile(
    r"<(?:(?P<sign>@[!&]?|#)(?P<id>\d{1,20})|a?(?P<emoji>:\w{1,64}:)\d{1,20}"
    r"|t:(?P<time>\d{1,10})(?::\w)?)>"
)
_EVERYONE = re.compile(r"(?<![A-Za-z0-9])@(?:here|everyone)(?![A-Za-z0-9_])")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|heic)\b", re.IGNORECASE)
_UNSPACED = "\u0e00"
"""From Thai on, the next word may follow a name without a space."""


def plain_text(content: str, names: Mapping[str, str]) -> str:
    """Replace the tags that an export keeps if Markdown formatting is off."""

    def replace(match: re.Match[str]) -> str:
        if match["time"]:
            return f"{datetime.fromtimestamp(int(match['time']), UTC):%Y-%m-%d %H:%M} UTC"
        if match["emoji"]:
            return match["emoji"]
        unnamed = {"#": "#channel", "@&": "@role"}
        return unnamed.get(match["sign"]) or f"@{names.get(match['id'], match['id'])}"

    return _MARKUP.sub(replace, content) if "<" in content else content


def named_in(text: str, people: list[tuple[str, str]]) -> list[str]:
    """Return the ids of the (name, id) pairs whose `@name` is written. The longer name wins."""
    found: dict[int, str] = {}
    for name, person in sorted(people, key=lambda pair: -len(pair[0])):
        at, tag = -1, f"@{name}"
        while name and (at := text.find(tag, at + 1)) >= 0:
            end = at + len(tag)
            if not _is_letter(text[at - 1 : at]) and not _is_letter(text[end : end + 1]):
                found.setdefault(at, person)
    return list(dict.fromkeys(found[at] for at in sorted(found)))


def mentions_everyone(text: str) -> bool:
    return "@" in text and bool(_EVERYONE.search(text))


def embed_texts(embed: dict[str, Any]) -> Iterator[object]:
    author, fields, footer = embed.get("author"), embed.get("fields"), embed.get("footer")
    yield author.get("name") if isinstance(author, dict) else None
    yield from (embed.get("title"), embed.get("description"))
    for field in fields if isinstance(fields, list) else ():
        if isinstance(field, dict):
            yield ": ".join(str(field[key]) for key in ("name", "value") if field.get(key))
    yield footer.get("text") if isinstance(footer, dict) else None


def component_texts(components: object) -> Iterator[object]:
    """Yield the text that a bot lays out in components. Buttons are left out."""
    waiting = [components]
    while waiting:
        if isinstance(part := waiting.pop(), list):
            waiting += reversed(part)
        elif isinstance(part, dict):
            yield part.get("content")
            waiting.append(part.get("components"))


def emoji_of(name: str | None) -> str | None:
    """Return a reaction's emoji, or `:name:` for a custom one."""
    return f":{name}:" if name and name.isascii() else name


def placeholder(file_name: str) -> str:
    return "[photo]" if _PICTURE.search(file_name) else "[file]"


def _is_letter(character: str) -> bool:
    return character.isalnum() and character < _UNSPACED
