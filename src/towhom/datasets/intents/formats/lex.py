"""Read an Amazon Lex V2 bot: `Intents/NAME/Intent.json`, its slots and `SlotTypes`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from towhom.datasets.intents import entities
from towhom.datasets.intents.bot import Bot, Example, Part, join_parts
from towhom.datasets.intents.files import File

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_FILLINGS = 3
_NO_VALUES = "slots with no values to learn from (taken out of their examples)"
_BUILT_IN = "built-in slot types (learned from a few made-up values, and not parsed)"
_MADE_UP = {
    "AMAZON.AlphaNumeric": "AB123, 7XK92, q4417, ZT58B0, 90210, m2m77",
    "AMAZON.City": "Chicago, London, San Diego, Mumbai, Sydney, New York, Leeds, Toronto",
    "AMAZON.Country": "Canada, India, the United States, France, New Zealand, Brazil",
    "AMAZON.Date": "tomorrow, Friday, March 3rd, next Monday, today, 12 June, 2025-10-04, 5/17",
    "AMAZON.Duration": "ten minutes, 2 hours, a week, 3 days, half an hour, six months",
    "AMAZON.EmailAddress": "ana@example.com, j.smith@example.org, lee42@example.net",
    "AMAZON.FirstName": "Maria, John, Aisha, Wei, Tom, Priya, Emily, Carlos",
    "AMAZON.LastName": "Smith, Garcia, Khan, Chen, Brown, Patel, Miller, Okafor",
    "AMAZON.Number": "2, three, 15, one, 7, twenty five, 120, five, 4, ten",
    "AMAZON.PhoneNumber": "202 555 0143, 4155550198, 617-555-0112, 07700 900461",
    "AMAZON.State": "Texas, Ohio, New Jersey, California, Ontario, Queensland",
    "AMAZON.Time": "3pm, 10:30, noon, 9 am, five thirty, 14:15, 6 o'clock, 7:45 pm, eleven",
}
"""English values for the commoner built-in types, of which an export has none."""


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
    if not (intents := [file for file in named["intent.json"] if _is_intent(file)]):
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
        locale = file.path.parent.parent.parent
        for _, slot in own:
            entries = types.get((locale, slot.slotTypeName or ""), [])
            for entry in entries:
                synonyms = [synonym.value for synonym in entry.synonyms or ()]
                bot.add_value(slot.name, entry.sampleValue.value, synonyms)
            if entries:
                values[slot.name] = cycle([entry.sampleValue.value for entry in entries])
            elif locale.name.startswith("en") and slot.slotTypeName in _MADE_UP:
                values[slot.name] = cycle(_MADE_UP[slot.slotTypeName].split(", "))
                bot.leave_out(_BUILT_IN, f"{slot.name} ({slot.slotTypeName})")
        _read_intent(file, own, values, bot)
    yield from intents
    for name in ("slottype", "slot", "bot", "botlocale", "manifest"):
        yield from named[f"{name}.json"]


def _is_intent(file: File) -> bool:
    return file.has("sampleUtterances") or "botlocales" in file.path.parts


def _read_intent(
    file: File, slots: list[tuple[File, _Slot]], values: dict[str, Iterator[str]], bot: Bot
) -> None:
    intent = file.as_(_Intent, "a Lex intent")
    intent.name = intent.name.strip()
    bot.declared.append(intent.name)
    examples = list(_filled(file, intent.sampleUtterances or [], intent.name, values, bot))
    for example in examples:
        bot.add_alone(example, file.split)
    if intent.inputContexts:
        bot.leave_out("input contexts", intent.name)
    opening = [replace(example, context_only=True) for example in examples[:1]]
    for slot_file, slot in slots:
        setting = slot.valueElicitationSetting or _Elicitation()
        samples = [*(setting.sampleUtterances or ()), _Utterance(f"{{{slot.name}}}")]
        for answer in _filled(slot_file, samples, intent.name, values, bot):
            asked = replace(answer, act=f"ElicitSlot:{slot.name}", prompt=_prompt(setting))
            bot.add([*opening, asked], file.split)


def _filled(
    file: File, samples: list[_Utterance], intent: str, values: dict[str, Iterator[str]], bot: Bot
) -> Iterator[Example]:
    """Yield each sample, with a few of its slots' values in place of the placeholders."""
    for sample in dict.fromkeys(sample.utterance for sample in samples):
        pieces, origin = _PLACEHOLDER.split(sample), file.at(sample)
        bot.leave_out(_NO_VALUES, *(name for name in pieces[1::2] if name not in values))
        found = []
        for _ in range(_FILLINGS):
            parts: list[Part] = [(pieces[0], None)]
            for name, after in zip(pieces[1::2], pieces[2::2], strict=True):
                parts += [(next(values[name]), name)] if name in values else []
                parts.append((after if name in values else after.lstrip(), None))
            found.append(join_parts(parts))
        for text, spans in dict.fromkeys(found):
            if text.strip() or len(pieces) == 1:
                yield Example(text.rstrip(), intent, spans, origin)


def _prompt(setting: _Elicitation) -> str:
    try:
        message = setting.promptSpecification["messageGroupsList"][0]["message"]
        return str(message["plainTextMessage"]["value"])
    except (LookupError, TypeError):
        return ""
