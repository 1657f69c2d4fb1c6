"""Sessions of a few lines, labelled by the name that a line opens with (Ouchi & Tsuboi 2016)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from towhom.addressees.numbering import NOBODY, number_speakers
from towhom.core.messages import Message
from towhom.runtime.graph import Array

RULE = (
    "A line is labelled when it opens with the name of someone who speaks in the chat, then a "
    "comma, colon or semicolon, then more text"
)
_OPENING = re.compile(r"\s*@?([^,:;，：；、\n]{1,100}?) ?[,:;，：；、]\s*(?=\S)")


@dataclass
class Transcript:
    """The spoken lines of some chats, end to end, with the labelling names taken out."""

    texts: list[str]
    names: list[str]
    """Each line's speaker."""
    people: Array
    """Each line's speaker as a number, and the number of whoever it is labelled with."""
    addressed: Array
    chats: Array
    """Each line's chat, and its position among that chat's messages."""
    positions: Array

    @classmethod
    def of(cls, chats: Iterable[Sequence[Message]]) -> "Transcript":
        texts, names, rows = [], [], []
        for chat, messages in enumerate(chats):
            spoken = [
                (n, message) for n, message in enumerate(messages) if message.kind == "message"
            ]
            numbers: dict[str, int] = {}
            people = [numbers.setdefault(m.person.key, len(numbers)) for _, m in spoken]
            by_name = {m.speaker.casefold(): p for (_, m), p in zip(spoken, people, strict=True)}
            for (position, message), person in zip(spoken, people, strict=True):
                opening = _OPENING.match(message.text)
                addressed = by_name.get(opening[1].casefold(), NOBODY) if opening else NOBODY
                texts.append(
                    message.text[opening.end() if opening and addressed != NOBODY else 0 :]
                )
                names.append(message.speaker)
                rows.append((person, addressed, chat, position))
        return cls(texts, names, *np.array(rows, np.int64).reshape(-1, 4).T)

    def windows(self, length: int) -> Array:
        """(windows, length): every run of lines within one chat."""
        if len(self.texts) < length:
            return np.zeros((0, length), np.int64)
        lines = sliding_window_view(np.arange(len(self.texts)), length)
        within: Array = lines[self.chats[lines[:, 0]] == self.chats[lines[:, -1]]]
        return within

    def sessions(self, length: int) -> "Sessions":
        """One session ends at every line that is labelled with another of its speakers."""
        lines = self.windows(length)
        lines = lines[self.addressed[lines[:, -1]] != NOBODY]
        every = Sessions.at(self, lines)
        return every[every.labels[:, -1] != NOBODY]


@dataclass
class Sessions:
    """Three (sessions, lines) arrays. People are numbered in order of first speaking."""

    transcript: Transcript
    lines: Array
    speakers: Array
    labels: Array
    """NOBODY where a line has no label, or its addressee does not speak in the session."""

    @classmethod
    def at(cls, transcript: Transcript, lines: Array) -> "Sessions":
        numbered = number_speakers(transcript.people[lines], transcript.addressed[lines])
        return cls(transcript, lines, *numbered)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, chosen: Array | slice) -> "Sessions":
        return Sessions(
            self.transcript, self.lines[chosen], self.speakers[chosen], self.labels[chosen]
        )
