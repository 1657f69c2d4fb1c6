"""Spoken messages as the reply network may see them: hashes and numbers, with no text."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from towhom.core.messages import Person
from towhom.names.calls import Naming
from towhom.names.cues import REFERS_BACK
from towhom.names.reader import SpokenMessage
from towhom.replies.vocabulary import MAX_PIECES, Vocabulary
from towhom.runtime.graph import Array

TRAITS, KINDS = 14, 15
NEVER = -(10**6)
"""The position of a line that does not exist. It is out of every reach."""


class Speaker:
    """Someone who speaks or is named in a window."""

    def __init__(self) -> None:
        # The positions of their lines, which `Window` keeps up to date.
        self.latest = self.before_latest = self.latest_call = self.latest_as_bot = NEVER
        self.matters_to = NEVER  # the latest line to be linked that is theirs, or that names them
        self.clear_tallies(NEVER)

    def clear_tallies(self, position: int) -> None:
        """Clear what `Candidates` counts for the line at a position, whose speaker is "I"."""
        self.tallied_for = position
        self.recent_lines = self.called_by_me = self.called_me = 0
        self.called_by_others = self.followed_by_me = self.followed_me = self.shared_words = 0.0
        self.speaks_next = 0.0
        self.calls_me_next = self.calls_another_next = False


_UNPLACED = Speaker()


class Line:
    """One spoken message. Ids and texts are hashes, which are only compared, and 0 is none."""

    # With so many attributes, plain Python would fall back on a slower and larger dict.
    __slots__ = """
        id text answers topic time by_bot refers_back key named stems weights norm vector
        for_reranker position previous pause speaker calls also_calls hints also_hints passes
        also_passes rank mine_since people_since silence shares_with by_model by_window by_both
        number natives_before
    """.split()  # noqa: SIM905

    def __init__(self, spoken: SpokenMessage, called: list[Person], stems: dict[int, float]):
        message, naming = spoken.message, spoken.naming
        self.id, self.text = hash(message.id), hash(message.text)
        self.answers = 0 if spoken.answered is None else hash(message.reply_to)
        # A platform thread's root has no topic, since it may be answered from the channel.
        root = message.thread_root
        self.topic = 0 if root is None or root == message.id else hash(root)
        self.time, self.by_bot = spoken.seconds, spoken.by_bot
        self.refers_back = bool(called) and _refers_back(naming)
        self.key = spoken.speaker.key
        self.named = _first_two_keys(called, naming.hinted, naming.passing)
        self.stems, self.weights = tuple(stems), tuple(stems.values())
        self.norm = math.sqrt(sum(self.weights) + 0.5)

        # Set by `ReplyModel`.
        self.vector = b""
        self.for_reranker: Any = None

        # Set by `Window`.
        self.position, self.previous = 0, NEVER  # its own, and its speaker's line before it
        self.pause = 0.0  # before it, in `log_seconds`
        self.natives_before = 0  # the native replies among the window's earlier lines
        self.speaker = _UNPLACED
        self.calls: Speaker | None = None
        self.also_calls: Speaker | None = None
        self.hints: Speaker | None = None
        self.also_hints: Speaker | None = None
        self.passes: Speaker | None = None
        self.also_passes: Speaker | None = None

        # Set by `Candidates`, for the line being linked.
        self.rank = self.mine_since = self.people_since = 0
        self.silence = 0.0  # the longest pause between the two
        self.shares_with = NEVER  # the position of the line that the next three are about
        self.by_model = self.by_window = self.by_both = 0.0

        # Set by `Table`.
        self.number = 0


class Texts(NamedTuple):
    """The inputs of the text graph, for T messages."""

    pieces: Array
    """(T, MAX_PIECES)"""
    traits: Array
    """(T, TRAITS + KINDS)"""


class LineMaker:
    """Makes the lines of up to `count` messages at a time. Their `texts` replace the last ones."""

    def __init__(self, count: int, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._length, self._width = vocabulary, MAX_PIECES, TRAITS + KINDS
        self.texts = Texts(
            np.zeros((count, self._length), np.int32), np.zeros((count, self._width), np.float32)
        )
        self._pieces: Any = self.texts.pieces.ravel().data
        self._traits: Any = self.texts.traits.ravel().data

    def make(self, messages: Sequence[SpokenMessage]) -> list[Line]:
        length, width, lines = self._length, self._width, []
        for row in range(len(messages)):
            spoken = messages[row]
            naming = spoken.naming
            called = _called(spoken) if spoken.answered or spoken.mentioned else naming.called
            pieces = self._pieces[row * length : (row + 1) * length]
            _write_traits(spoken, len(called), self._traits[row * width : (row + 1) * width])
            lines.append(Line(spoken, called, self._vocabulary.encode(naming.words, pieces)))
        return lines


def make_lines(
    messages: Sequence[SpokenMessage], vocabulary: Vocabulary
) -> tuple[list[Line], Texts]:
    maker = LineMaker(len(messages), vocabulary)
    return maker.make(messages), maker.texts


def attach_vectors(lines: list[Line], vectors: Array) -> None:
    """Give each line its row of the text graph's output."""
    packed = vectors.tobytes()
    size, start = len(packed) // len(vectors), 0
    for line in lines:
        line.vector = packed[start : start + size]
        start += size


def _write_traits(spoken: SpokenMessage, called: int, row: "memoryview[float]") -> None:
    """Describe what a message is like, in any language."""
    message, naming = spoken.message, spoken.naming
    text, words = message.text.strip(), naming.words
    opening, last, count = text[:1], words[-1] if words else " ", len(words)
    asks = "?" in text or "？" in text or "؟" in text
    row[0] = math.log1p(min(len(text), 1000)) / 4
    row[1] = math.log1p(min(count, 200)) / 3
    row[2] = count <= 2
    row[3] = asks
    row[4] = last in "?؟"
    row[5] = last in ".。"
    row[6] = "://" in text
    row[7] = opening.isupper()
    row[8] = count > 2 and words[1] == ":"  # perhaps calls someone unknown
    row[9] = called > 0
    row[10] = called > 1
    row[11] = len(naming.hinted) > 0
    row[12] = len(naming.passing) > 0
    row[13] = count > 0 and words[0] in "!/."  # a command for a bot

    # The kinds: what today's platforms add to a message.
    row[14] = spoken.by_bot and not asks  # notices are seldom answered, but a bot's question is
    row[15] = message.reply_to is not None
    row[16] = message.thread_root is not None and message.thread_root != message.id
    row[17] = not text or (opening == "[" and "]" in text[:20])  # an attachment, as in [photo]
    row[18] = text.endswith("]")
    row[19] = text.startswith("http")
    row[20] = "`" in text
    row[21] = "\n" in text
    row[22] = not opening.isalnum()
    row[23] = last in "!！"
    row[24] = last in ",:、…"
    row[25] = opening.islower()
    row[26] = opening == ">"
    row[27] = naming.room
    row[28] = not text.isascii()


def _called(spoken: SpokenMessage) -> list[Person]:
    """List those whom a message calls by a native mention, a native reply or a name."""
    stated = [*spoken.mentioned, *filter(None, [spoken.answered]), *spoken.naming.called]
    return list({p.key: p for p in stated if p.key != spoken.speaker.key}.values())


def _refers_back(naming: Naming) -> bool:
    """Tell whether a call builds on earlier talk, as `@bot is that right?` does."""
    words = naming.words[:6]
    goes_on = (len(words) > 0 and words[0] == "and") or (len(words) > 1 and words[1] == "about")
    return goes_on or len(naming.uses) > 1 or not REFERS_BACK.isdisjoint(words)


def _first_two_keys(
    called: list[Person], hinted: list[Person], passing: list[Person]
) -> tuple[str, ...]:
    """Return two keys for each list, with "" for a missing one, or none at all if all are empty."""
    if not (called or hinted or passing):
        return ()
    keys = []
    for people in (called, hinted, passing):
        keys.append(people[0].key if people else "")
        keys.append(people[1].key if len(people) > 1 else "")
    return tuple(keys)
