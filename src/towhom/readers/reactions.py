"""Give a record its `reactions`: counts by emoji, such as {"👍": 2}."""

from collections.abc import Iterable
from typing import Any

from towhom.core.messages import REACTIONS

_SKIN_TONES = dict(zip("23456", "🏻🏼🏽🏾🏿", strict=True))


def emoji_named(name: object) -> str:
    """Return the emoji for a name such as `+1`, or `:name:` for a custom one."""
    from rich.emoji import Emoji

    if not name or not isinstance(name, str):
        return ""
    base, _, tone = name.partition("::skin-tone-")
    emoji = Emoji.replace(f":{base.replace('-', '_') if base != '-1' else base}:")
    return f":{base}:" if emoji.startswith(":") else emoji + _SKIN_TONES.get(tone, "")


def with_reactions(
    record: dict[str, Any], reactions: Iterable[tuple[object, object]] | None
) -> dict[str, Any]:
    """Add up (emoji, count) pairs in the record. With none, it does not get the field."""
    if reactions:
        counts: dict[str, int] = {}
        for emoji, count in reactions:
            if emoji and isinstance(emoji, str) and type(count) is int and count > 0:
                counts[emoji] = counts.get(emoji, 0) + count
        if counts:
            record[REACTIONS] = counts
    return record
