"""Tells apart the people who speak through one webhook or bridge."""

from typing import cast

from towhom.readers.reading import Reading


def persona_id(reading: Reading, bot_id: str, name: str) -> str:
    """The first name that a bot posts under keeps its id. Each other name gets an id of its own."""
    first_names = cast(dict[str, str], reading.companions.setdefault(persona_id, {}))
    return bot_id if first_names.setdefault(bot_id, name) == name else f"{bot_id}/{name}"
