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
TRAITS, KINDS = 14, 15
LATE = 8  # a message is never older than this many before it

# People, ids and texts are held as hashes, which are only ever compared. 0 is "none".
LINE = np.dtype(
    [
        ("speaker", "i8"),
        ("id", "i8"),
        ("answers", "i8"),  # the id of its native parent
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
        ("traits", "f4", TRAITS + KINDS),
        ("pieces", "i4", MAX_PIECES),
    ]
)
Lines = Array
_pack = struct.Struct(f"=5qd2i16s16s16s{8 * MAX_STEMS}x{TRAITS + KINDS}f{4 * MAX_PIECES}x").pack
_pack_two = struct.Struct("=2q").pack
_CHARACTERS = [log1p(count) / 4 for count in range(1001)]
_WORDS = [log1p(count) / 3 for count in range(201)]


class Turn(msgspec.Struct, gc=False):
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


class Listener:
    """Reads the names in a channel's messages, once it has heard who speaks just after each."""

    def __init__(self, ahead: int, me: Me | None = None) -> None:
        self._ahead, self._me = ahead, me
        self._roster = Roster(me)
        self._times: deque[float] = deque(maxlen=LATE)
        self._heard: list[_Heard] = []
        self._waiting: deque[_Heard] = deque()  # those whose speakers the roster has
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
        self.turns.append(Turn(message, speaker, answered, mentioned, naming, seconds, by_bot))


def hear_all(messages: Iterable[Message], ahead: int = AHEAD) -> list[Turn]:
    """The turns of one channel's spoken messages, all at once."""
    listener = Listener(ahead)
    speakers: dict[str | None, Person] = {}
    for message in messages:
        listener.hear(message, message.person, speakers.get(message.reply_to))
        speakers[message.id] = message.person
    listener.read(last=True)
    return listener.turns


def make_lines(turns: Sequence[Turn], vocabulary: Vocabulary) -> Lines:
    lines = np.frombuffer(bytearray().join(map(_packed, turns)), LINE)
    vocabulary.encode_into(lines, [turn.naming.words for turn in turns])
    return lines


def joined(earlier: Lines, later: Lines) -> Lines:
    """As `np.concatenate`, which would copy field by field."""
    return np.frombuffer(b"".join([earlier.view(np.uint8).data, later.view(np.uint8).data]), LINE)


def _packed(turn: Turn) -> bytes:
    """A line, with zeros for its stems, rarities and pieces."""
    message, naming = turn.message, turn.naming
    called = _called(turn) if turn.answered or turn.mentioned else naming.called
    text, words = message.text.strip(), naming.words
    last = words[-1] if words else " "
    return _pack(
        hash(turn.speaker.key),
        hash(message.id),
        0 if message.reply_to is None else hash(message.reply_to),
        0 if message.thread_root is None else _topic(message),
        hash(message.text),
        turn.seconds,
        turn.by_bot,
        bool(called) and _refers_back(naming),
        _hashes(called) if called else b"",
        _hashes(naming.hinted) if naming.hinted else b"",
        _hashes(naming.passing) if naming.passing else b"",
        # The traits: what a line is like, in any language.
        _CHARACTERS[len(text) if len(text) < len(_CHARACTERS) else -1],
        _WORDS[len(words) if len(words) < len(_WORDS) else -1],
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
        # The kinds: what today's platforms add to a line.
        turn.by_bot,
        message.reply_to is not None,
        message.thread_root not in (None, message.id),
        not text or (text[0] == "[" and "]" in text[:20]),  # an attachment, as in [photo]
        text[-1:] == "]",
        text[:4] == "http",
        "`" in text,
        "\n" in text,
        not text[:1].isalnum(),
        last in "!！",
        last in ",:、…",
        text[:1].islower(),
        text[:1] == ">",
        naming.room,
        not text.isascii(),
    )


def _called(turn: Turn) -> list[Person]:
    """A native reply or mention tells the messages around it as much as a name in the text."""
    stated = [*turn.mentioned, *filter(None, [turn.answered]), *turn.naming.called]
    return list({p.key: p for p in stated if p.key != turn.speaker.key}.values())


def _refers_back(naming: Naming) -> bool:
    """`@bot is that right?`, `@bot and Friday?`, or a call that names someone else too."""
    words = naming.words[:6]
    goes_on = words[:1] == ["and"] or words[1:2] == ["about"]
    return goes_on or len(naming.uses) > 1 or not REFERS_BACK.isdisjoint(words)


def _topic(message: Message) -> int:
    """A thread's root is seen in the channel too, so it may be answered from there."""
    return 0 if message.thread_root == message.id else hash(message.thread_root)


def _hashes(people: list[Person]) -> bytes:
    """Of the first two."""
    return _pack_two(hash(people[0].key), hash(people[1].key) if len(people) > 1 else 0)
