"""Spoken messages as rows of one array, which is all that the features may look at."""

import struct
from collections import deque
from collections.abc import Iterable, Sequence
from math import log1p

import msgspec
import numpy as np

from towhom.conversation import Message, Person
from towhom.names.calls import Naming, find_names, resolve_mentions
from towhom.names.cues import REFERS_BACK
from towhom.names.me import Me
from towhom.names.roster import Roster
from towhom.replies.vocabulary import MAX_PIECES, MAX_STEMS, Array, Vocabulary

NAME_REACH = 1000
"""A name is known for this many messages after its owner last spoke."""
AHEAD = 12
"""Names and features are read with this many later messages, where there are any."""
TRAITS = 14
LATE = 8  # a message is never older than this many before it

# People, ids and texts are held as hashes, which are only ever compared. 0 is "none".
LINE = np.dtype(
    [
        ("speaker", "i8"),
        ("id", "i8"),
        ("topic", "i8"),  # the platform's thread
        ("text", "i8"),
        ("time", "f8"),
        ("bot", "i4"),
        ("refers_back", "i4"),
        ("called", "i8", 2),
        ("hinted", "i8", 2),
        ("passing", "i8", 2),
        ("stems", "u4", MAX_STEMS),
        ("rarities", "f4", MAX_STEMS),
        ("traits", "f4", TRAITS),
        ("pieces", "i4", MAX_PIECES),
    ]
)
Lines = Array
_pack = struct.Struct(f"=4qd2i6q{MAX_STEMS}I{MAX_STEMS}f{TRAITS}f{MAX_PIECES}i").pack
_ZEROS = (0,) * MAX_PIECES


class Turn(msgspec.Struct):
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


class Listener:
    """Reads the names in a channel's messages, once it has heard who speaks just after each."""

    def __init__(self, ahead: int, me: Me | None = None) -> None:
        self._ahead, self._me = ahead, me
        self._roster = Roster(me)
        self._times: deque[float] = deque(maxlen=LATE)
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

    def meet(self, speaker: Person) -> None:
        """Takes the place of `hear` for the first messages, where their turns are not needed."""
        self._roster.hear(speaker, self._position)
        self._position += 1

    def finish(self) -> None:
        while self._waiting:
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
        self.turns.append(Turn(message, speaker, answered, mentioned, naming, seconds, by_bot))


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
    return np.frombuffer(b"".join([_packed(turn, vocabulary) for turn in turns]), LINE)


def joined(earlier: Lines, later: Lines) -> Lines:
    """As `np.concatenate`, which would copy field by field."""
    return np.frombuffer(b"".join([earlier.view(np.uint8).data, later.view(np.uint8).data]), LINE)


def _packed(turn: Turn, vocabulary: Vocabulary) -> bytes:
    message, naming, called = turn.message, turn.naming, _called(turn)
    pieces, stems, rarities = vocabulary.encode(naming.words)
    text, words, no_stems = message.text.strip(), naming.words, _ZEROS[len(stems) : MAX_STEMS]
    last = words[-1] if words else " "
    return _pack(
        hash(turn.speaker.key),
        hash(message.id),
        _topic(message),
        hash(message.text),
        turn.seconds,
        turn.by_bot,
        bool(called) and _refers_back(naming),
        *_hashes(called),
        *_hashes(naming.hinted),
        *_hashes(naming.passing),
        *stems,
        *no_stems,
        *rarities,
        *no_stems,
        # The traits: what a line is like, in any language.
        log1p(min(len(text), 1000)) / 4,
        log1p(min(len(words), 200)) / 3,
        len(words) <= 2,
        "?" in text or "？" in text or "؟" in text,
        last in "?؟",
        last in ".。",
        "://" in text,
        text[:1].isupper(),
        len(words) > 2 and words[1] == ":",  # perhaps calls someone unknown
        len(called) > 0,
        len(called) > 1,
        len(naming.hinted) > 0,
        len(naming.passing) > 0,
        bool(words) and words[0] in "!/.",  # a command for a bot
        *pieces,
        *_ZEROS[len(pieces) :],
    )


def _called(turn: Turn) -> list[Person]:
    """A native reply or mention tells the messages around it as much as a name in the text."""
    if turn.answered is None and not turn.mentioned:
        return turn.naming.called
    stated = [*turn.mentioned, *filter(None, [turn.answered]), *turn.naming.called]
    return list({p.key: p for p in stated if p.key != turn.speaker.key}.values())


def _refers_back(naming: Naming) -> bool:
    """`@bot is that right?`, `@bot and Friday?`, or a call that names someone else too."""
    words = naming.words[:6]
    goes_on = words[:1] == ["and"] or words[1:2] == ["about"]
    return goes_on or len(naming.uses) > 1 or not REFERS_BACK.isdisjoint(words)


def _topic(message: Message) -> int:
    """A thread's root is seen in the channel too, so it may be answered from there."""
    root = message.thread_root
    return 0 if root is None or root == message.id else hash(root)


def _hashes(people: list[Person]) -> tuple[int, int]:
    """Of the first two."""
    if not people:
        return 0, 0
    return hash(people[0].key), hash(people[1].key) if len(people) > 1 else 0
