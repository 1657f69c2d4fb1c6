"""Discord's markup as plain text, and who is really named in it."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

NO_TEXT = "[no text]"

_MARKUP = re.compile(
    r"<(?:(?P<sign>@[!&]?|#)(?P<id>\d{1,20})|a?(?P<emoji>:\w{1,64}:)\d{1,20}"
    r"|t:(?P<time>\d{1,10})(?::\w)?)>"
)
_ROOM = re.compile(r"(?<![A-Za-z0-9])@(?:here|everyone)(?![A-Za-z0-9_])")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|heic)\b", re.IGNORECASE)
_UNSPACED = "\u0e00"
"""From Thai on, the next word may follow a name without a space."""


def plain_text(content: str, names: Mapping[str, str]) -> str:
    """Tags are left in an export made with Markdown formatting off."""

    def replace(match: re.Match[str]) -> str:
        if match["time"]:
            return f"{datetime.fromtimestamp(int(match['time']), UTC):%Y-%m-%d %H:%M} UTC"
        if match["emoji"]:
            return match["emoji"]
        return {"#": "#channel", "@&": "@role"}.get(match["sign"]) or (
            f"@{names.get(match['id'], match['id'])}"
        )

    return _MARKUP.sub(replace, content) if "<" in content else content


def named_in(text: str, people: list[tuple[str, str]]) -> list[str]:
    """Of (name, id) pairs, the ids whose `@name` is written, in order. The longer name wins."""
    found: dict[int, str] = {}
    for name, person in sorted(people, key=lambda pair: -len(pair[0])):
        at, tag = -1, f"@{name}"
        while name and (at := text.find(tag, at + 1)) >= 0:
            end = at + len(tag)
            if not _is_letter(text[at - 1 : at]) and not _is_letter(text[end : end + 1]):
                found.setdefault(at, person)
    return list(dict.fromkeys(found[at] for at in sorted(found)))


def calls_room(text: str) -> bool:
    return "@" in text and bool(_ROOM.search(text))


def placeholder(file_name: str) -> str:
    return "[photo]" if _PICTURE.search(file_name) else "[file]"


def _is_letter(character: str) -> bool:
    return character.isalnum() and character < _UNSPACED
