"""Read Schema-Guided dialogues. A turn's first frame gives its labels."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from towhom.datasets.intents.bot import UNLABELLED, Bot, Example, SlotSpan
from towhom.datasets.intents.entities import outermost
from towhom.datasets.intents.files import File


class _Action(Struct):
    act: str
    slot: str = ""


class _Slot(Struct):
    slot: str
    start: int
    exclusive_end: int


class _State(Struct):
    active_intent: str = UNLABELLED


class _Frame(Struct):
    actions: list[_Action] = []
    slots: list[_Slot] = []
    state: _State | None = None


class _Turn(Struct):
    speaker: str
    utterance: str
    frames: Annotated[list[_Frame], Meta(min_length=1)]


class _Dialogue(Struct):
    turns: list[_Turn]


def read(files: list[File], bot: Bot) -> Iterator[File]:
    for file in files:
        if file.has("dialogue_id", "turns"):
            for dialogue in file.as_(list[_Dialogue], "Schema-Guided dialogues"):
                bot.add(_examples(dialogue, file, bot), file.split)
            yield file
        elif file.has("service_name", "intents"):
            yield file


def _examples(dialogue: _Dialogue, file: File, bot: Bot) -> Iterator[Example]:
    act = prompt = ""
    for turn in dialogue.turns:
        frame, text = turn.frames[0], turn.utterance
        if turn.speaker == "USER":
            spans = (SlotSpan(slot.slot, slot.start, slot.exclusive_end) for slot in frame.slots)
            intent = (frame.state or _State()).active_intent
            yield Example(text, intent, outermost(text, spans, bot), file.at(text), act, prompt)
        else:
            acts = (f"{a.act}:{a.slot}" if a.slot else a.act for a in frame.actions)
            act, prompt = " ".join(dict.fromkeys(acts)), text
