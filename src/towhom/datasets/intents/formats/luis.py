"""Read a LUIS app, in schema versions 2 to 7."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from towhom.datasets.intents import entities
from towhom.datasets.intents.bot import Bot, Example, SlotSpan
from towhom.datasets.intents.files import File


class _Entity(Struct, rename="camel"):
    entity: str
    start_pos: int
    end_pos: int
    """The offset of the last character."""
    role: str | None = None
    children: "list[_Entity] | None" = None


class _Utterance(Struct):
    text: str
    intent: str
    entities: list[_Entity] | None = None


class _Sublist(Struct):
    canonicalForm: str
    list: tuple[str, ...] = ()


class _List(Struct):
    name: str
    subLists: tuple[_Sublist, ...] = ()


class _Intent(Struct):
    name: str = ""


class _App(Struct):
    utterances: list[_Utterance]
    intents: tuple[_Intent, ...] = ()
    closedLists: tuple[_List, ...] = ()


_LEFT_OUT = {
    "bing_entities": entities.BUILT_IN,
    "prebuiltEntities": entities.BUILT_IN,
    "regex_entities": entities.REGEXES,
    "regex_features": entities.REGEXES,
    "patterns": "patterns",
    "patternAnyEntities": "patterns",
    "model_features": "phrase lists",
    "phraselists": "phrase lists",
}


def read(file: File, bot: Bot) -> None:
    app = file.as_(_App, "a LUIS app")
    bot.declared += (intent.name for intent in app.intents)
    for key, kind in _LEFT_OUT.items():
        if isinstance(items := file.json.get(key), list):
            bot.leave_out(kind, *map(_name, items))
    for closed in app.closedLists:
        for sublist in closed.subLists:
            bot.add_value(closed.name, sublist.canonicalForm, sublist.list)
    phrases = entities.phrases_of(bot, (closed.name for closed in app.closedLists))
    for utterance in app.utterances:
        text = utterance.text
        marked = entities.from_utf16(text, _spans(utterance.entities or (), bot))
        spans = entities.with_listed(text, entities.innermost(marked, bot), phrases)
        bot.add_alone(Example(text, utterance.intent, spans, file.at(text)), file.split)


def _spans(marked: Iterable[_Entity], bot: Bot) -> Iterator[SlotSpan]:
    for entity in marked:
        if entity.role:
            bot.leave_out(entities.ROLES, f"{entity.entity}/{entity.role}")
        yield SlotSpan(entity.entity, entity.start_pos, entity.end_pos + 1)
        yield from _spans(entity.children or (), bot)


def _name(item: Any) -> str:
    return str(item.get("name") or item.get("pattern") if isinstance(item, dict) else item)
