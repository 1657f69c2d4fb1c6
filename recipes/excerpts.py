"""Short runs of IRC without names or times, labelled with addressees, for the default model."""

from random import Random

from towhom.core.messages import Message
from towhom.datasets.chats import LabelledChat
from towhom.datasets.chats.sessions import Transcript


def cut_excerpts(chats):
    """The labels are those that W2W learns from: leading names, which are removed."""
    rng, excerpts = Random(0), []
    for chat in chats:
        transcript = Transcript.of([chat.messages])
        addressed = transcript.addressed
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
