"""Give a record its `reactions`: counts by emoji, such as {"👍": 2}."""

from collections.abc import Iterable
from typing import Any

from towhom.core.messages import REACTIONS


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
