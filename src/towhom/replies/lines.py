"""Spoken messages as rows of one array, which is all that the features may look at."""

from collections import deque
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from towhom.conversation import Message, Person
from towhom.names.calls import Naming, find_names, resolve_mentions
from towhom.names.roster import Roster
from towhom.replies.vocabulary import MAX_PIECES, MAX_STEMS, Array, Vocabulary

NAME_REACH = 1000
"""A name is known for this many messages after its owner last spoke."""
AHEAD = 12
"""Names and features are read with this many later messages, where there are any."""
TRAITS = 14
_MOST_NAMED = 2

# People, ids and texts are held as hashes, which are only ever compared. 0 is "none".
LINE = np.dtype(
    [
        ("speaker", "i8"),
        ("id", "i8"),
        ("topic", "i8"),  # the platform's thread
        ("text", "i8"),
        ("time", "f8"),
        ("called", "i8", _MOST_NAMED),
        ("hinted", "i8", _MOST_NAMED),
        ("passing", "i8", _MOST_NAMED),
        ("stems", "u4", MAX_STEMS),
        ("rarities", "f4", MAX_STEMS),
        ("traits", "f4", TRAITS),
        ("pieces", "i4", MAX_PIECES),
    ]
)
Lines = Array


class Turn(msgspec.Struct):
    """A spoken message with the people around it."""

    message: Message
    speaker: Person
    answered: Person | None
    """Who wrote the message that this one is stated to answer."""
    mentioned: list[Person]
    """Whom the platform lists as mentioned."""
    naming: Naming


class Listener:
    """Reads the names in a channel's messages, once it has heard who speaks just after each."""

    def __init__(self, ahead: int) -> None:
        self._ahead = ahead
        self._roster = Roster()
        self._waiting: deque[tuple[Message, Person, Person | None, Sequence[Person | None]]] = (
            deque()
        )
        self._position = 0
        self.turns: list[Turn] = []
        """The messages read so far. The caller takes them from the front."""

    def hear(
        self,
        message: Message,
        speaker: Person,
        answered: Person | None,
        known: Sequence[Person | None] = (),
    ) -> None:
        """`known` has, for each native mention, the earlier speaker whose key it is, if any."""
        self._roster.hear(speaker, self._position + len(self._waiting))
        self._waiting.append((message, speaker, answered, known))
        if len(self._waiting) > self._ahead:
            self._read_next()

    def finish(self) -> None:
        while self._waiting:
            self._read_next()

    def _read_next(self) -> None:
        message, speaker, answered, known = self._waiting.popleft()
        self._roster.move_to(self._position, NAME_REACH)
        self._position += 1
        naming = find_names(message.text, speaker, self._roster)
        mentioned = resolve_mentions(message, known, self._roster) if message.mentions else []
        self.turns.append(Turn(message, speaker, answered, mentioned, naming))


def hear_all(messages: Iterable[Message], ahead: int = AHEAD) -> list[Turn]:
    """The turns of one channel's spoken messages, all at once."""
    listener = Listener(ahead)
    speakers: dict[str | None, Person] = {}
    for message in messages:
        listener.hear(message, message.person, speakers.get(message.reply_to))
        speakers[message.id] = message.person
    listener.finish()
    return listener.turns


def make_lines(turns: Sequence[Turn], vocabulary: Vocabulary) -> Lines:
    lines = np.zeros(len(turns), LINE)
    if not turns:
        return lines
    messages = [turn.message for turn in turns]
    lines["speaker"] = [hash(turn.speaker.key) for turn in turns]
    lines["id"] = [hash(message.id) for message in messages]
    lines["topic"] = [_topic(message) for message in messages]
    lines["text"] = [hash(message.text) for message in messages]
    lines["time"] = [message.seconds for message in messages]
    _fill(lines["called"], [_called(turn) for turn in turns])
    _fill(lines["hinted"], [turn.naming.hinted for turn in turns])
    _fill(lines["passing"], [turn.naming.passing for turn in turns])
    words = [turn.naming.words for turn in turns]
    lines["pieces"], lines["stems"], lines["rarities"] = vocabulary.encode(words)
    lines["traits"] = _traits(lines, [message.text.strip() for message in messages], words)
    return lines


def _called(turn: Turn) -> list[Person]:
    """A native reply or mention tells the messages around it as much as a name in the text."""
    if turn.answered is None and not turn.mentioned:
        return turn.naming.called
    stated = [*turn.mentioned, *filter(None, [turn.answered]), *turn.naming.called]
    return list({p.key: p for p in stated if p.key != turn.speaker.key}.values())


def _topic(message: Message) -> int:
    """A thread's root is seen in the channel too, so it may be answered from there."""
    root = message.thread_root
    return 0 if root is None or root == message.id else hash(root)


def _fill(table: Array, rows: Sequence[list[Person]]) -> None:
    for column in range(_MOST_NAMED):
        table[:, column] = [hash(row[column].key) if len(row) > column else 0 for row in rows]


def _traits(lines: Lines, texts: list[str], words: list[list[str]]) -> Array:
    """(lines, TRAITS): what a line is like, in any language."""
    counts = np.array([len(line) for line in words])
    traits = [
        np.log1p(np.minimum([len(text) for text in texts], 1000)) / 4,
        np.log1p(np.minimum(counts, 200)) / 3,
        counts <= 2,
        ["?" in text or "？" in text or "؟" in text for text in texts],
        [bool(line) and line[-1] in "?؟" for line in words],
        [bool(line) and line[-1] in ".。" for line in words],
        ["://" in text for text in texts],
        [text[:1].isupper() for text in texts],
        [len(line) > 2 and line[1] == ":" for line in words],  # perhaps calls someone unknown
        lines["called"][:, 0] != 0,
        lines["called"][:, 1] != 0,
        lines["hinted"][:, 0] != 0,
        lines["passing"][:, 0] != 0,
        [bool(line) and line[0] in "!/." for line in words],  # a command for a bot
    ]
    return np.array(traits, np.float32).T
