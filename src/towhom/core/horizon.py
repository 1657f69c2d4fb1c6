"""How far a model looks. Its card decides."""

from typing import Annotated

import msgspec

NAME_REACH = 1000
"""A name is known for this many messages after its owner last spoke."""
MAX_REACH, MAX_AHEAD, MAX_CANDIDATES = 1024, 12, 20
_MIN_REACH = 40  # some features average over so many messages


class Horizon(msgspec.Struct, frozen=True):
    """A guess depends on at most this many spoken messages of its channel.

    An addressee rests on a chain of links, a link on the messages in reach, and a message on the
    names known to it. A link also rests on later messages, and they on later speakers' names.
    """

    earlier: Annotated[
        int, msgspec.Meta(ge=NAME_REACH + 2 * _MIN_REACH, le=NAME_REACH + 2 * MAX_REACH)
    ] = NAME_REACH + 2 * 128
    later: Annotated[int, msgspec.Meta(ge=0, le=2 * MAX_AHEAD)] = 2 * MAX_AHEAD
    candidates: Annotated[int, msgspec.Meta(ge=1, le=MAX_CANDIDATES)] = MAX_CANDIDATES
    """How many of the messages in reach are scored as parents."""

    @property
    def reach(self) -> int:
        """Return how many earlier messages a parent is sought in, and a chain followed over."""
        return (self.earlier - NAME_REACH) // 2

    @property
    def ahead(self) -> int:
        """Return how many later messages are known when names and features are read."""
        return self.later // 2

    def live(self) -> "Horizon":
        return Horizon(self.earlier, 0, self.candidates)
