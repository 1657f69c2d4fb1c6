"""Short runs of IRC without names or times, labelled with addressees, for the default model."""

from random import Random

import numpy as np

from towhom.addressees.numbering import NOBODY, words_of
from towhom.conversation import Message
from towhom.labels import LabelledChat
from towhom.labels.sessions import Transcript

SURE = 0.6


def cut_excerpts(chats, teacher=None):
    """Labels are the leading names, which are removed, and the `teacher`'s surer answers.

    The teacher is an addressee model, and answers for the lines that had no name.
    """
    rng, excerpts = Random(0), []
    for chat in chats:
        transcript = Transcript.of([chat.messages])
        addressed = _taught(transcript, teacher) if teacher else transcript.addressed
        keys = {
            person: name.casefold()
            for person, name in zip(transcript.people, transcript.names, strict=True)
        }
        stop = 0
        while stop < len(addressed):
            start, stop = stop, min(stop + rng.randint(6, 24), len(addressed))
            excerpt = LabelledChat(chat.name, [])
            for n, line in enumerate(range(start, stop)):
                excerpt.messages.append(
                    Message(transcript.names[line], transcript.texts[line], str(n))
                )
                if (
                    addressed[line] != transcript.people[line]
                    and addressed[line] in transcript.people[start:line]
                ):
                    excerpt.addressees[n] = frozenset([keys[addressed[line]]])
            if excerpt.addressees:
                excerpts.append(excerpt)
    return excerpts


def _taught(transcript, teacher):
    vectors = teacher.encode([words_of(text) for text in transcript.texts])
    reading = teacher.read(vectors, transcript.people, np.arange(len(vectors))[None])
    guessed, sure = np.full_like(transcript.people, NOBODY), reading.probabilities > SURE
    guessed[reading.lines[sure]] = reading.people[sure]
    return np.where(transcript.addressed == NOBODY, guessed, transcript.addressed)
