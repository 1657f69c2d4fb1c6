"""Read who is named in each of a channel's messages."""

from collections import deque
from collections.abc import Iterable, Sequence

import msgspec

from towhom.core.horizon import MAX_AHEAD, NAME_REACH
from towhom.core.messages import Message, Person
from towhom.names.calls import Naming, find_names, resolve_mentions
from towhom.names.me import Me
from towhom.names.roster import Roster

LATE = 8  # a message is never older than this many before it


class SpokenMessage(msgspec.Struct, gc=False):
    """A spoken message with the people around it."""

    message: Message
    speaker: Person
    answered: Person | None
    """Who wrote the message that this one is stated to answer."""
    mentioned: list[Person]
    """Whom the platform lists as mentioned."""
    naming: Naming
    seconds: float
    """Its time or, if it arrived late, that of the messages before it."""
    by_bot: bool


_Heard = tuple[Message, Person, Person | None, Sequence[Person | None]]


class NameReader:
    """Reads the names in a channel's messages, once it has heard who speaks just after each."""

    def __init__(self, ahead: int, me: Me | None = None) -> None:
        self._ahead, self._me = ahead, me
        self._roster = Roster(me)
        self._times: deque[float] = deque(maxlen=LATE)
        self._heard: list[_Heard] = []
        self._waiting: deque[_Heard] = deque()  # those whose speakers the roster has
        self._position = 0
        self.turns: list[SpokenMessage] = []
        """The messages read so far. The caller takes them from the front."""

    def hear(
        self,
        message: Message,
        speaker: Person,
        answered: Person | None,
        known: Sequence[Person | None] = (),
    ) -> None:
        """`known` has, for each native mention, the earlier speaker whose key it is, if any."""
        self._heard.append((message, speaker, answered, known))

    def meet(self, speaker: Person) -> None:
        """Takes the place of `hear` for the first messages, where their turns are not needed."""
        self._roster.hear(speaker, self._position)
        self._position += 1

    def read(self, last: bool) -> None:
        """Adds to `turns` all that can be read by now or, after the `last` message, all."""
        for heard in self._heard:
            self._roster.hear(heard[1], self._position + len(self._waiting))
            self._waiting.append(heard)
            if len(self._waiting) > self._ahead:
                self._read_next()
        self._heard.clear()
        while last and self._waiting:
            self._read_next()

    def _read_next(self) -> None:
        message, speaker, answered, known = self._waiting.popleft()
        self._roster.move_to(self._position, NAME_REACH)
        self._position += 1
        naming = find_names(message.text, speaker, self._roster)
        mentioned = resolve_mentions(message, known, self._roster) if message.mentions else []
        seconds = message.seconds
        if message.time is not None:
            self._times.append(seconds)
            seconds = max(self._times)
        by_bot = message.bot or (self._me is not None and speaker in self._me)
        self.turns.append(
            SpokenMessage(message, speaker, answered, mentioned, naming, seconds, by_bot)
        )


def read_names(messages: Iterable[Message], ahead: int = MAX_AHEAD) -> list[SpokenMessage]:
    """The turns of one channel's spoken messages, all at once."""
    listener = NameReader(ahead)
    speakers: dict[str | None, Person] = {}
    for message in messages:
        listener.hear(message, message.person, speakers.get(message.reply_to))
        speakers[message.id] = message.person
    listener.read(last=True)
    return listener.turns
