"""Find the speakers in LINE's history from a computer, where only a space follows the name."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from towhom.core.spill import Spill
from towhom.readers.files.source import Record, Source
from towhom.readers.line import words

_MAX_WORDS = 4


def with_speakers(records: Iterator[Record], source: Source) -> Iterator[Record]:
    """Take for a name the capitalised words that all lines with the same first word start with."""
    source.reading.warn(
        "LINE names",
        f"{source.name} does not mark where a name ends, so names are guessed. "
        "A chat exported on a phone has exact names.",
    )
    names: dict[str, list[str]] = {}
    counts = Counter[str]()
    with Spill[Record]() as spill:
        for origin, record in records:
            spill.put((origin, record))
            if "speaker" not in record:
                first, *rest = record["text"].partition("\n")[0].split(" ", _MAX_WORDS)
                rest = list(takewhile(_may_be_a_name, rest[:-1]))
                pairs = zip(names.get(first, rest), rest, strict=False)
                names[first] = [word for word, _ in takewhile(lambda p: p[0] == p[1], pairs)]
                counts[first] += 1
        # One line alone shows nothing, so its name is no longer than the others.
        longest = max((len(names[first]) for first in names if counts[first] > 1), default=1)
        for origin, record in spill:
            if "speaker" not in record:
                first = record["text"].partition("\n")[0].partition(" ")[0]
                name = " ".join([first, *names[first][:longest]])
                text = words.with_placeholder(record["text"][len(name) :].strip(), False)
                record |= {"speaker": name, "text": text or "[no text]"}
            yield origin, record


def _may_be_a_name(word: str) -> bool:
    return word != "I" and not word[:1].islower() and word[-1:] not in ",!?:" and word[0] != "@"
