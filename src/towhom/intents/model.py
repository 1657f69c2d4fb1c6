"""A trained intent model, and a dialogue with it."""

import os
from datetime import datetime
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from towhom.core.errors import TowhomError, excerpt
from towhom.core.masking import shapes_only
from towhom.core.parses import IntentCandidate, Parse, Slot
from towhom.entities.finder import EntityFinder, as_finder
from towhom.intents.built_in import with_entities
from towhom.intents.card import SHORTCUT_GRAPH, TURN_GRAPH, IntentCard
from towhom.intents.grams import Grams
from towhom.intents.history import NO_INTENT, DialogueHistory, Exchange
from towhom.intents.meanings import Meanings
from towhom.intents.scope import is_mostly_slots, lead_of_background, out_of_scope
from towhom.intents.shortcut_inputs import ShortcutInputs
from towhom.intents.slots import SlotReader
from towhom.intents.subwords import MAX_SUBWORDS, subwords_of
from towhom.intents.vocabulary import LISTED, StoredVocabulary, Vocabulary
from towhom.intents.words import MAX_CHARACTERS, Words, words_of
from towhom.runtime.folder import CARD, VOCABULARY, ModelFolder
from towhom.runtime.graph import Array, Graph
from towhom.runtime.tokenizer import load_tokenizer
from towhom.runtime.word_vectors import own_word_vectors

RANKED = 5


class Understanding(NamedTuple):
    parse: Parse
    exchange: Exchange
    """What the history keeps of the turn."""


class Engine:
    """Runs a model folder on one turn. It keeps no history of its own."""

    def __init__(self, name: str | os.PathLike[str], threshold: float | None = None) -> None:
        check_threshold(threshold)
        self.folder = folder = ModelFolder(name, tasks=("intents",))
        self.card = card = folder.json(CARD, IntentCard)
        self.threshold = card.threshold if threshold is None else threshold
        stored = folder.json(VOCABULARY, StoredVocabulary)
        if len(stored.grams) != len(stored.rarities):
            raise folder.damaged(VOCABULARY, "two of its lists differ in length")
        self._vocabulary = Vocabulary(stored, card.reads_shapes)
        try:
            self.slots = SlotReader(card.slots, stored)
        except ValueError as problem:
            raise folder.damaged(VOCABULARY, problem) from None
        self.seen = stored.seen
        self._meanings = Meanings(own_word_vectors(folder)) if card.word_vectors else None
        self._shortcut_inputs = ShortcutInputs(Grams(stored.grams, stored.rarities), self._meanings)
        self._turn = Graph(folder, TURN_GRAPH)
        self._shortcut = Graph(folder, SHORTCUT_GRAPH) if card.shortcut_weight else None
        self._tokenizer = load_tokenizer(folder, MAX_SUBWORDS) if card.encoder else None

    def understand(
        self, text: str, history: DialogueHistory, top: int | None = RANKED
    ) -> Understanding:
        card = self.card
        masked = shapes_only(text[:MAX_CHARACTERS]) if card.reads_shapes else text
        words = words_of(masked)
        inputs = history.arrays(self._vocabulary, card.width, len(card.slots))
        if self._tokenizer:
            subwords, firsts = subwords_of(self._tokenizer, masked, words)
            inputs |= {"tokens": subwords[None], "firsts": firsts[None]}
        else:
            inputs["tokens"] = self._vocabulary.tokens(words)[None]
            if self._meanings:
                inputs["meanings"] = self._meanings.of(words.folded)[None]
        vector, scores, tag_scores, moves = self._turn.run_all(**inputs)
        if (scores.shape[1], len(moves)) != (max(len(card.intents), 1), 2 * len(card.slots) + 1):
            raise self.folder.damaged(CARD, "its labels do not fit the weights")

        probabilities, outside = self._probabilities(scores[0], words)
        parse = self._ranked(card.intents, probabilities, top)
        slots = self.slots.read(text, words, tag_scores[0], moves, parse.intent)
        if outside > 0.5 and not self._gives_values(text, slots, history, inputs["tokens"]):
            parse = self._rejected(probabilities, outside, top)
            slots = self.slots.read(text, words, tag_scores[0], moves, None)
        number = card.intents.index(parse.intent) if parse.intent in card.intents else NO_INTENT
        exchange = Exchange(vector[0], number, self.slots.numbers(slots))
        return Understanding(replace(parse, slots=slots), exchange)

    def _probabilities(self, scores: Array, words: Words) -> tuple[Array, float]:
        """Return those of the intents, and that of the bot not being about this at all."""
        card, outside = self.card, 0.0
        scores = card.network_weight * scores.astype(np.float64)
        scores[-1] += card.null_bias
        if self._shortcut:
            more = self._shortcut.run(**self._shortcut_inputs.of(words.folded))
            if more.shape != (len(scores) + (card.background_margin is not None),):
                raise self.folder.damaged(SHORTCUT_GRAPH, "it does not fit the other files")
            scores += card.shortcut_weight * more[: len(scores)]
            if card.background_margin is not None:
                lead = lead_of_background(more, card.intents[-1] is None)
                outside = out_of_scope(float(lead), card.background_margin)
        weights: Array = np.exp(scores - scores.max())
        return weights / weights.sum(), outside

    def _ranked(self, intents: list[str | None], probabilities: Array, top: int | None) -> Parse:
        """Return a parse with no slots."""
        if not intents:
            return Parse(None, 1.0, [], [])
        order = np.argsort(-probabilities, kind="stable")[:top].tolist()
        ranking = [IntentCandidate(intents[n], _rounded(probabilities[n])) for n in order]
        intent, probability = ranking[0]
        if intent is not None and probability < self.threshold:
            intent, probability = None, _rounded(1 - probability)
        return Parse(intent, probability, ranking, [])

    def _rejected(self, probabilities: Array, outside: float, top: int | None) -> Parse:
        """Give the probability `outside` to null, and share the rest among the intents."""
        named = [intent for intent in self.card.intents if intent is not None]
        shares = probabilities[: len(named)] * (1 - outside)
        return self._ranked([*named, None], np.append(shares, 1 - shares.sum()), top)

    def _gives_values(
        self, text: str, slots: list[Slot], history: DialogueHistory, tokens: Array
    ) -> bool:
        """Tell whether a turn is values that the bot asked for or lists, in any strange words."""
        is_listed = not self._tokenizer and tokens[0, :, LISTED].any()
        return bool(history.bot_has_spoken or is_listed) and is_mostly_slots(text, slots)


class Dialogue:
    """One conversation. Each user's turn is read with the model's own answers to earlier ones."""

    def __init__(self, engine: Engine, finder: EntityFinder | None = None) -> None:
        self._engine, self._history = engine, DialogueHistory(engine.card.history)
        self._finder = finder

    def user(
        self, text: str, *, top: int | None = RANKED, time: datetime | str | None = None
    ) -> Parse:
        """Parse a user's turn, and add it to the history. With `top=None`, rank every intent.

        `time` is when it was said, for entities such as "tomorrow". By default that is now.
        """
        if top is not None and top < 1:
            raise TowhomError(f"Expected `top` to be 1 or more, found {top}. Use None for all.")
        parse, exchange = self._engine.understand(_text(text, "text"), self._history, top)
        if self._finder:
            rules = self._engine.slots.typed(parse.intent)
            entities, slots = with_entities(text, parse.slots, rules, self._finder, time)
            parse = replace(parse, slots=slots, entities=entities)
        self._history.exchanges.append(exchange)
        return parse

    def bot(self, text: str = "", act: str | None = None) -> None:
        """Add what the bot said, its act, or both. An unknown act is passed over."""
        self._history.answer(_text(text, "text"), "" if act is None else _text(act, "act"))

    def _recall(self, text: str, intent: str | None, slots: list[Slot]) -> None:
        """Add a user's turn to the history, with the intent and slots that it got before."""
        card, exchange = self._engine.card, self._engine.understand(text, self._history).exchange
        exchange.intent = card.intents.index(intent) if intent in card.intents else NO_INTENT
        exchange.slots = self._engine.slots.numbers(slots)
        self._history.exchanges.append(exchange)


class IntentModel:
    """A loaded model. It may serve any number of dialogues, from any thread."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def engine(self) -> Engine:
        """Return what runs the model. It is for towhom's own use, and may change."""
        return self._engine

    @property
    def intents(self) -> list[str]:
        return [intent for intent in self._engine.card.intents if intent is not None]

    @property
    def slots(self) -> list[str]:
        return list(self._engine.slots.names)

    @property
    def acts(self) -> list[str]:
        return list(self._engine.card.acts)

    def dialogue(self, *, entities: bool | EntityFinder = False) -> Dialogue:
        """Start a new conversation. With `entities`, its parses have the built-in ones too."""
        return Dialogue(self._engine, as_finder(entities))

    def parse(
        self,
        text: str,
        *,
        entities: bool | EntityFinder = False,
        time: datetime | str | None = None,
    ) -> Parse:
        """Parse a turn that has no history."""
        return self.dialogue(entities=entities).user(text, time=time)


def load_intents(folder: str | os.PathLike[str], *, threshold: float | None = None) -> IntentModel:
    """Load a folder that `towhom train intents` wrote.

    A turn whose likeliest intent is less likely than `threshold` is out of scope. By default that
    is the model's own, which is 0 unless it was trained with turns that are out of scope. Whatever
    the threshold, a model that learned background text rejects turns that are like it.
    """
    return IntentModel(Engine(folder, threshold))


def as_intent_model(intents: str | os.PathLike[str] | IntentModel) -> IntentModel:
    return intents if isinstance(intents, IntentModel) else load_intents(intents)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise TowhomError(f"Expected a threshold from 0 to 1, found {threshold}. Write 60% as 0.6.")


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise TowhomError(f"Expected the {name} to be a string, found {excerpt(value)}.")
    return value


def _rounded(probability: float) -> float:
    return round(float(probability), 4)
