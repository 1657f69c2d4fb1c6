"""An Amazon Lex V2 bot: `Intents/NAME/Intent.json`, `Slots/NAME/Slot.json` and `SlotTypes`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from towhom.bots import entities
from towhom.bots.bot import Bot, Example, Part, spelled
from towhom.bots.files import File

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_FILLINGS = 3
_NO_VALUES = (
    "slots with no values to learn from, as of built-in types (taken out of their examples)"
)


class _Utterance(Struct):
    utterance: str


class _Intent(Struct):
    name: str
    sampleUtterances: list[_Utterance] | None = None
    inputContexts: list[object] | None = None


class _Elicitation(Struct):
    sampleUtterances: list[_Utterance] | None = None
    promptSpecification: Any = None


class _Slot(Struct):
    name: str
    slotTypeName: str | None = None
    valueElicitationSetting: _Elicitation | None = None


class _Value(Struct):
    value: str


class _Entry(Struct):
    sampleValue: _Value
    synonyms: list[_Value] | None = None


class _Selection(Struct):
    regexFilter: object = None


class _SlotType(Struct):
    name: str
    slotTypeValues: list[_Entry] | None = None
    valueSelectionSetting: _Selection | None = None


def read(files: list[File], bot: Bot) -> Iterator[File]:
    named = defaultdict(list)
    for file in files:
        named[file.path.name].append(file)
    if not (intents := [file for file in named["intent.json"] if file.has("sampleUtterances")]):
        return
    types, slots = {}, defaultdict(list)
    for file in named["slottype.json"]:  # each language has its own
        kind = file.as_(_SlotType, "a Lex slot type")
        types[file.path.parent.parent.parent, kind.name] = kind.slotTypeValues or []
        if kind.valueSelectionSetting and kind.valueSelectionSetting.regexFilter:
            bot.leave_out(entities.REGEXES, kind.name)
    for file in named["slot.json"]:
        slots[file.path.parent.parent.parent].append((file, file.as_(_Slot, "a Lex slot")))
    for file in intents:
        own, values = slots[file.path.parent], dict[str, Iterator[str]]()
        for _, slot in own:
            entries = types.get((file.path.parent.parent.parent, slot.slotTypeName or ""), [])
            for entry in entries:
                bot.add_value(
                    slot.name, entry.sampleValue.value, [s.value for s in entry.synonyms or ()]
                )
            if entries:
                values[slot.name] = cycle([entry.sampleValue.value for entry in entries])
            else:
                bot.leave_out(_NO_VALUES, f"{slot.name} ({slot.slotTypeName})")
        _read_intent(file, own, values, bot)
    yield from intents
    for name in ("slottype", "slot", "bot", "botlocale", "manifest"):
        yield from named[f"{name}.json"]


def _read_intent(
    file: File, slots: list[tuple[File, _Slot]], values: dict[str, Iterator[str]], bot: Bot
) -> None:
    intent = file.as_(_Intent, "a Lex intent")
    examples = list(_filled(file, intent.sampleUtterances, intent.name, values))
    for example in examples:
        bot.add_alone(example, file.split)
    if intent.inputContexts:
        bot.leave_out("input contexts", intent.name)
    if not examples:
        bot.leave_out("intents without examples", intent.name)
    opening = [replace(example, context_only=True) for example in examples[:1]]
    for slot_file, slot in slots:
        setting = slot.valueElicitationSetting or _Elicitation()
        for answer in _filled(slot_file, setting.sampleUtterances, intent.name, values):
            asked = replace(answer, act=f"ElicitSlot:{slot.name}", prompt=_prompt(setting))
            bot.add([*opening, asked], file.split)


def _filled(
    file: File, samples: list[_Utterance] | None, intent: str, values: dict[str, Iterator[str]]
) -> Iterator[Example]:
    """Each sample, with a few of its slots' values in place of the placeholders."""
    for sample in samples or ():
        pieces, origin = _PLACEHOLDER.split(sample.utterance), file.at(sample.utterance)
        found = []
        for _ in range(_FILLINGS):
            parts: list[Part] = [(pieces[0], None)]
            for name, after in zip(pieces[1::2], pieces[2::2], strict=True):
                parts += [(next(values[name]), name)] if name in values else []
                parts.append((after if name in values else after.lstrip(), None))
            found.append(spelled(parts))
        for text, spans in dict.fromkeys(found):
            if text.strip() or len(pieces) == 1:
                yield Example(text.rstrip(), intent, spans, origin)


def _prompt(setting: _Elicitation) -> str:
    try:
        message = setting.promptSpecification["messageGroupsList"][0]["message"]
        return str(message["plainTextMessage"]["value"])
    except (LookupError, TypeError):
        return ""
