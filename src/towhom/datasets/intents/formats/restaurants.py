"""Read Restaurants-8k: slots without intents. The slots asked for are the bot's act."""

from msgspec import Struct

from towhom.datasets.intents.bot import UNLABELLED, Bot, Example, SlotSpan
from towhom.datasets.intents.entities import outermost
from towhom.datasets.intents.files import File


class _Input(Struct):
    text: str = ""


class _Context(Struct, frozen=True):
    requestedSlots: tuple[str, ...] = ()


class _Place(Struct):
    endIndex: int
    startIndex: int = 0


class _Label(Struct):
    slot: str
    valueSpan: _Place


class _Row(Struct):
    userInput: _Input
    context: _Context = _Context()
    labels: list[_Label] = []


def read(file: File, bot: Bot) -> None:
    for row in file.as_(list[_Row], "Restaurants-8k turns"):
        text = row.userInput.text
        spans = (SlotSpan(x.slot, x.valueSpan.startIndex, x.valueSpan.endIndex) for x in row.labels)
        act = " ".join(f"request:{slot}" for slot in row.context.requestedSlots)
        example = Example(text, UNLABELLED, outermost(text, spans, bot), file.at(text), act)
        bot.add([example], file.split)
