"""Parses streams of turns: a dialogue's own, or an analysed chat's."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from towhom.conversation import AnalyzedMessage
from towhom.intents.model import Dialogue, IntentModel
from towhom.readers.records import free_name
from towhom.readers.turns import Turn, in_conversations
from towhom.turns import INTENT_FIELDS, Parse, intent_fields

OPEN_DIALOGUES = 20_000
"""Beyond this many, the one that has been silent longest loses its history."""


class ParsedTurn(NamedTuple):
    turn: Turn
    parse: Parse | None
    """None for a bot's turn."""

    def to_dict(self) -> dict[str, Any]:
        turn = self.turn
        row = {
            "conversation": turn.conversation,
            "role": turn.role,
            "text": turn.text,
            "act": turn.act,
        }
        row |= self.parse.to_dict() if self.parse else intent_fields(None, None, [], [])
        return row | {name: value for name, value in turn.extra.items() if name not in row}


def parse_turns(turns: Iterable[Turn], model: IntentModel) -> Iterator[ParsedTurn]:
    dialogues = _Dialogues(model)
    for key, turn in in_conversations(turns):
        if turn.role == "bot":
            dialogues.open(key).bot(turn.text, turn.act)
        yield ParsedTurn(turn, dialogues.open(key).user(turn.text) if turn.role == "user" else None)


def with_intents(rows: Iterable[AnalyzedMessage], model: IntentModel) -> Iterator[AnalyzedMessage]:
    """A message's context is its thread, not the lines above it."""
    dialogues = _Dialogues(model)
    for row in rows:
        row.extra, row.intent_ranking, row.slots = _set_aside(row.extra), [], []
        if row.kind == "message" and row.bot:
            act = row.extra.get("act")
            dialogues.open((row.channel, row.thread)).bot(
                row.text, act if isinstance(act, str) else None
            )
        elif row.kind == "message":
            parse = dialogues.open((row.channel, row.thread)).user(row.text)
            row.intent, row.intent_probability = parse.intent, parse.intent_probability
            row.intent_ranking, row.slots = parse.intent_ranking, parse.slots
        yield row


def _set_aside(extra: dict[str, Any]) -> dict[str, Any]:
    """The input's own `intent` is kept under another name. An earlier guess is replaced."""
    if "intent_ranking" in extra:
        return {name: value for name, value in extra.items() if name not in INTENT_FIELDS}
    return {free_name(name, INTENT_FIELDS, extra): value for name, value in extra.items()}


class _Dialogues:
    def __init__(self, model: IntentModel) -> None:
        self._model, self._open = model, OrderedDict[Hashable, Dialogue]()

    def open(self, key: Hashable) -> Dialogue:
        self._open[key] = dialogue = self._open.pop(key, None) or self._model.dialogue()
        if len(self._open) > OPEN_DIALOGUES:
            self._open.popitem(last=False)
        return dialogue
