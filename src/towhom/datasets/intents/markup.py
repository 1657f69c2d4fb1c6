"""Read slots as Rasa marks them in a text: `[Friday](day)` or `[Fri]{"entity": "day"}`."""

import json
import re
from typing import Any

from towhom.core.errors import excerpt
from towhom.core.text import whole_characters
from towhom.datasets.intents.bot import Bot, Part, SlotSpan, join_parts

_MARK = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<name>[^():]{1,200})(?::(?P<value>[^()]{1,200}))?\)"
    r"|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\])|(?P<broken>[({]))"
)
_PLAIN_MARK = re.compile(r'\[[^\[\]]+\](?:\([\w -]+(?::[^/()][^()]*)?\)|\{\s*"entity")')


def has_markup(text: str) -> bool:
    """Return whether a text has a marked slot. A Markdown link is not taken for one."""
    return _PLAIN_MARK.search(text) is not None


def read_markup(marked: str, bot: Bot) -> tuple[str, tuple[SlotSpan, ...]]:
    """Return the plain text and its spans, and add the marks' values as synonyms."""
    parts: list[Part] = []
    at = 0
    for mark in _MARK.finditer(marked):
        if mark["value"] and mark["value"].startswith("//"):
            continue
        first, *others = _entities(mark)
        name = whole_characters(first["entity"].strip())
        if (value := first.get("value")) is not None:
            bot.add_synonym(name, mark["text"], whole_characters(str(value)))
        if roles := [f"{name}/{first[key]}" for key in ("role", "group") if key in first]:
            bot.leave_out("entity roles and groups (the entities themselves are learned)", *roles)
        bot.leave_out("second entities on the same words", *(other["entity"] for other in others))
        parts += [(marked[at : mark.start()], None), (mark["text"], name)]
        at = mark.end()
    return join_parts([*parts, (marked[at:], None)])


def _entities(mark: re.Match[str]) -> list[dict[str, Any]]:
    short_form = {"entity": mark["name"], "value": mark["value"]}
    try:
        found = json.loads(mark["json"]) if mark["json"] else short_form
    except (ValueError, RecursionError):
        found = None
    entities: list[Any] = found if isinstance(found, list) else [found]
    names = [entity.get("entity") if isinstance(entity, dict) else None for entity in entities]
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError(
            f"expected a marked entity, found {excerpt(mark.string[mark.start() :])}. "
            'Write it like [Friday](day) or [Fri]{"entity": "day", "value": "Friday"}.'
        )
    return entities
