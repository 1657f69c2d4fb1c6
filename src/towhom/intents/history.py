"""The last few exchanges of a dialogue, as the network's inputs."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from towhom.intents.vocabulary import Vocabulary
from towhom.intents.words import MAX_CHARACTERS
from towhom.runtime.graph import Array

NO_INTENT = -1


def joined(prompt: str, text: str) -> str:
    """Turns of the bot's that follow one another are one."""
    return f"{prompt} {text[-MAX_CHARACTERS:]}".strip()[-MAX_CHARACTERS:]


@dataclass
class Exchange:
    """A user's turn and the bot's answer. Where the bot opens, there is only the answer."""

    vector: Array | None = None
    intent: int = NO_INTENT
    slots: tuple[int, ...] = ()
    act: str = ""
    prompt: str = ""


class DialogueHistory:
    def __init__(self, length: int) -> None:
        self.exchanges: deque[Exchange] = deque(maxlen=length)
        self.length, self._places = length, max(length, 1)

    def answer(self, text: str, act: str) -> None:
        if not self.exchanges and (act or text.strip()):
            self.exchanges.append(Exchange())
        if self.exchanges:
            last = self.exchanges[-1]
            last.act, last.prompt = act or last.act, joined(last.prompt, text)

    def arrays(self, vocabulary: Vocabulary, width: int, slots: int) -> dict[str, Array]:
        """A batch of one, with the latest exchange first."""
        known = [*reversed(self.exchanges)]
        padded = known + [Exchange()] * (self._places - len(known))
        vectors = np.zeros((1, self._places, width), np.float32)
        seen = np.zeros((1, max(slots, 1)), np.float32)
        for place, exchange in enumerate(known):
            if exchange.vector is not None:
                vectors[0, place] = exchange.vector
            seen[0, list(exchange.slots)] = 1
        return {
            "utterances": vectors,
            "intents": np.array([[exchange.intent for exchange in padded]], np.int64),
            "slots": seen,
            "acts": np.array([[vocabulary.acts(exchange.act) for exchange in padded]]),
            "prompts": np.array([[vocabulary.prompt(exchange.prompt) for exchange in padded]]),
            "present": np.arange(self._places)[None] < len(known),
        }
