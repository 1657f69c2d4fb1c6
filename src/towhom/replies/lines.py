"""Spoken messages as rows of one array, which is all that the features may look at."""

import struct
from collections.abc import Sequence
from math import log1p

import numpy as np

from towhom.core.messages import Message, Person
from towhom.names.calls import Naming
from towhom.names.cues import REFERS_BACK
from towhom.names.reader import SpokenMessage
from towhom.replies.vocabulary import MAX_PIECES, MAX_STEMS, Vocabulary
from towhom.runtime.graph import Array

TRAITS, KINDS = 14, 15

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


def make_lines(messages: Sequence[SpokenMessage], vocabulary: Vocabulary) -> Lines:
    lines = np.frombuffer(bytearray().join(map(_packed, messages)), LINE)
    vocabulary.encode_into(lines, [spoken.naming.words for spoken in messages])
    return lines


def joined(earlier: Lines, later: Lines) -> Lines:
    """Concatenate lines as bytes, since `np.concatenate` would copy field by field."""
    return np.frombuffer(b"".join([earlier.view(np.uint8).data, later.view(np.uint8).data]), LINE)


def _packed(spoken: SpokenMessage) -> bytes:
    """Pack a message as a line, with zeros for its stems, rarities and pieces."""
    message, naming = spoken.message, spoken.naming
    called = _called(spoken) if spoken.answered or spoken.mentioned else naming.called
    text, words = message.text.strip(), naming.words
    last = words[-1] if words else " "
    asks = "?" in text or "？" in text or "؟" in text
    return _pack(
        hash(spoken.speaker.key),
        hash(message.id),
        0 if spoken.answered is None else hash(message.reply_to),
        0 if message.thread_root is None else _topic(message),
        hash(message.text),
        spoken.seconds,
        spoken.by_bot,
        bool(called) and _refers_back(naming),
        _hashes(called) if called else b"",
        _hashes(naming.hinted) if naming.hinted else b"",
        _hashes(naming.passing) if naming.passing else b"",
        # The traits: what a line is like, in any language.
        _CHARACTERS[len(text) if len(text) < len(_CHARACTERS) else -1],
        _WORDS[len(words) if len(words) < len(_WORDS) else -1],
        len(words) <= 2,
        asks,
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
        spoken.by_bot and not asks,  # notices are seldom answered, but a bot's question is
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


def _called(spoken: SpokenMessage) -> list[Person]:
    """List those whom a message calls by a native mention, a native reply or a name."""
    stated = [*spoken.mentioned, *filter(None, [spoken.answered]), *spoken.naming.called]
    return list({p.key: p for p in stated if p.key != spoken.speaker.key}.values())


def _refers_back(naming: Naming) -> bool:
    """Tell whether a call builds on earlier talk, as `@bot is that right?` does."""
    words = naming.words[:6]
    goes_on = words[:1] == ["and"] or words[1:2] == ["about"]
    return goes_on or len(naming.uses) > 1 or not REFERS_BACK.isdisjoint(words)


def _topic(message: Message) -> int:
    """Hash a message's topic. A root has none, since it may be answered from the channel."""
    return 0 if message.thread_root == message.id else hash(message.thread_root)


def _hashes(people: list[Person]) -> bytes:
    """Pack the hashed keys of the first two people."""
    return _pack_two(hash(people[0].key), hash(people[1].key) if len(people) > 1 else 0)
