"""Put examples that came without a dialogue into one, from the bot's stories or at random."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from msgspec.structs import replace

from towhom.datasets.intents.bot import UNLABELLED, Conversation, Example, Step
from towhom.intents.words import phrase_of

_IN_STORY, _ANYWHERE = 0.4, 0.3
_OFF_SCRIPT = 0.4
"""How often a story keeps only the bot's last turn, after turns from somewhere else."""


class Contexts:
    def __init__(
        self, conversations: Sequence[Conversation], stories: Sequence[Sequence[Step]], history: int
    ) -> None:
        self._history = history
        self._examples = defaultdict[str | None, list[Example]](list)
        labels = defaultdict(set)
        for turn in (turn for conversation in conversations for turn in conversation.turns):
            for name in _names(turn.intent):
                self._examples[name].append(turn)
            labels[phrase_of(turn.text)].add(turn.intent)
        self._ambiguous = {text for text, intents in labels.items() if len(intents) > 1}
        self._places = defaultdict[str | None, list[Sequence[Step]]](list)
        for story in stories:
            for end, step in enumerate(story, 1):
                for intent in step.intents:
                    self._places[intent].append(story[max(0, end - 1 - history) : end])
        self._anywhere = [steps for found in self._places.values() for steps in found]
        for turns in (c.turns for c in conversations if not c.alone):
            steps = [Step((t.intent or UNLABELLED,), t.act, t.prompt) for t in turns]
            self._anywhere += (steps[max(0, end - history) : end + 1] for end in range(len(steps)))

    def placed(
        self, conversations: Sequence[Conversation], rng: Random
    ) -> Iterator[Sequence[Example]]:
        """Yield each conversation's turns. A model with history gets lone examples in context."""
        for turns, alone, _ in conversations:
            yield self.around(turns[0], rng) if alone and self._history else turns

    def around(self, example: Example, rng: Random) -> list[Example]:
        """Return the example after some earlier turns, or alone.

        A text that has several intents is only shown where a story has this one. Any other may be
        said anywhere, so that a user can leave the script.
        """
        own = [steps for name in _names(example.intent) for steps in self._places.get(name, ())]
        ambiguous, chance = phrase_of(example.text) in self._ambiguous, rng.random()
        if own and (ambiguous or chance < _IN_STORY):
            *before, last = rng.choice(own)
            if (last.act or last.prompt) and rng.random() < _OFF_SCRIPT:
                *before, _ = rng.choice(self._anywhere)
        elif self._anywhere and not ambiguous and chance > 1 - _ANYWHERE:
            *before, last = rng.choice(self._anywhere)
        else:
            return [example]
        turns = [
            self._example_for(step, rng) for step in before[rng.randint(0, len(before)) // 2 :]
        ]
        return [*filter(None, turns), replace(example, act=last.act, prompt=last.prompt)]

    def where_needed(self, conversation: Conversation) -> Conversation:
        """Give a lone example a context for scoring, if its words cannot show its intent."""
        example = conversation.turns[0]
        if conversation.alone and phrase_of(example.text) in self._ambiguous:
            return conversation._replace(turns=self.around(example, Random(0)))
        return conversation

    def _example_for(self, step: Step, rng: Random) -> Example | None:
        if not (known := [name for name in step.intents if name in self._examples]):
            return None
        example = rng.choice(self._examples[rng.choice(known)])
        return replace(example, act=step.act, prompt=step.prompt, context_only=True)


def _names(intent: str | None) -> list[str | None]:
    """Return an intent's names in stories, where Rasa also calls `faq/price` just `faq`."""
    return [intent, intent.partition("/")[0]] if intent and "/" in intent else [intent]
