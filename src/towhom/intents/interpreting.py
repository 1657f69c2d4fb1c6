"""Parse streams of turns: a dialogue's own, or an analysed chat's."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from towhom.core.messages import AnalyzedMessage
from towhom.core.parses import INTENT_FIELDS, Parse, intent_fields
from towhom.intents.model import Dialogue, IntentModel
from towhom.readers.records.fields import rename_clashes
from towhom.readers.turns import Turn, in_conversations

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


def parse_turns(
    turns: Iterable[Turn], model: IntentModel, *, one_dialogue: bool = False
) -> Iterator[ParsedTurn]:
    """Parse each user's turn. `one_dialogue` joins the turns that name no conversation."""
    dialogues = Dialogues(model)
    for key, turn in in_conversations(turns):
        key = 0 if one_dialogue and turn.conversation is None else key
        if turn.role == "bot":
            dialogues.open(key).bot(turn.text, turn.act)
        yield ParsedTurn(turn, dialogues.open(key).user(turn.text) if turn.role == "user" else None)


def with_intents(rows: Iterable[AnalyzedMessage], model: IntentModel) -> Iterator[AnalyzedMessage]:
    """Add an intent and slots to each row, with its own thread as its history."""
    dialogues = Dialogues(model)
    for row in rows:
        interpret(row, dialogues.open((row.channel, row.thread)), row.bot)
        yield row


def interpret(row: AnalyzedMessage, dialogue: Dialogue, is_bot: bool) -> None:
    """Fill in the row's intent and slots, and add it to its thread's dialogue."""
    row.extra = rename_clashes(row.extra, INTENT_FIELDS, "intent_ranking")
    row.intent_ranking, row.slots = [], []
    if row.kind == "message" and is_bot:
        dialogue.bot(row.text, _act(row))
    elif row.kind == "message":
        parse = dialogue.user(row.text)
        row.intent, row.intent_probability = parse.intent, parse.intent_probability
        row.intent_ranking, row.slots = parse.intent_ranking, parse.slots


def recall(dialogue: Dialogue, rows: Sequence[tuple[AnalyzedMessage, bool]]) -> None:
    """Rebuild a dialogue's history from rows that `interpret` filled, each with its `is_bot`."""
    turns = [number for number, (_, is_bot) in enumerate(rows) if not is_bot]
    needed = dialogue._history.length
    start = 0 if len(turns) < needed else [*turns, len(rows)][len(turns) - needed]
    for row, is_bot in rows[start:]:
        if is_bot:
            dialogue.bot(row.text, _act(row))
        elif row.intent_ranking is None:
            dialogue.user(row.text)
        else:
            dialogue._recall(row.text, row.intent, [slot.name for slot in row.slots or ()])


def _act(row: AnalyzedMessage) -> str | None:
    act = row.extra.get("act")
    return act if isinstance(act, str) else None


class Dialogues:
    def __init__(self, model: IntentModel, most: int = OPEN_DIALOGUES) -> None:
        self._model, self._most, self._open = model, most, OrderedDict[Hashable, Dialogue]()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._open

    def open(self, key: Hashable) -> Dialogue:
        self._open[key] = dialogue = self._open.pop(key, None) or self._model.dialogue()
        if len(self._open) > self._most:
            self._open.popitem(last=False)
        return dialogue

    def close(self, key: Hashable) -> None:
        self._open.pop(key, None)
